FROM debian:12
COPY . /overlap
RUN /overlap/setup.sh
ENTRYPOINT ["/overlap/run.sh"]
