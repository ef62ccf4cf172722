device: virtual:h100
labs:
  06:
    library.speed: {points: 40, threshold: 0.7}
given:
  06-default-stream: 12345
