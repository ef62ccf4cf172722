// @ts-check
'use strict';

/**
 * Times are nanoseconds from the chart's start.
 * @typedef {[start: number, end: number, kind: number, label: number, operation: number,
 *            issued: number]} Bar A call's bar has the operation -1.
 * @typedef {[start: number, end: number, sm: number, blocks: number, operation: number]} Stay
 * @typedef {object} PageData
 * @property {number} span
 * @property {number} sms
 * @property {string[]} colours Of each kind of bar.
 * @property {number[][]} findings The operations that each finding concerns.
 * @property {{name: string, detail: string, line: string}[]} labels
 * @property {{label: string, bars: Bar[]}[]} lanes
 * @property {Stay[] | null} stays
 */

const GUTTER = 84;
const AXIS_HEIGHT = 22;
const ROW_HEIGHT = 24;
const BAR_HEIGHT = 18;
const SM_MAP_HEIGHT = 264;
const SHORTEST_VIEW = 100;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} name */
const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** @param {number} time @param {number} [digits] */
function timeText(time, digits = 3) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(Math.abs(time), 1)) / 3));
  return `${Number((time / 1000 ** unit).toPrecision(digits))} ${['ns', 'us', 'ms', 's'][unit]}`;
}

/** Sizes a canvas for the screen, and clears it. @param {HTMLElement} element @param {number} height */
function freshContext(element, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '12px ui-monospace, monospace';
  context.textBaseline = 'middle';
  return context;
}

class Timeline {
  /** @param {PageData} data */
  constructor(data) {
    this.data = data;
    this.from = 0;
    this.span = data.span;
    this.width = 1;
    /** @type {Set<number>} The operations to outline. */
    this.chosen = new Set();
    /** @type {Map<number, Bar>} */
    this.operations = new Map();
    for (const lane of data.lanes) {
      for (const bar of lane.bars) if (bar[4] >= 0) this.operations.set(bar[4], bar);
    }
    byId('sms').hidden = !data.stays;
  }

  /** @param {number} time */
  x(time) {
    return GUTTER + Math.min(Math.max((time - this.from) / this.span, 0), 1) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + ((x - GUTTER) / this.width) * this.span;
  }

  /** @param {number} start @param {number} end */
  inView(start, end) {
    return end >= this.from && start <= this.from + this.span;
  }

  /** @param {number} from @param {number} span */
  show(from, span) {
    this.span = Math.min(Math.max(span, SHORTEST_VIEW), this.data.span);
    this.from = Math.min(Math.max(from, 0), this.data.span - this.span);
    this.draw();
  }

  /** Keeps the time `at` in its place. @param {number} factor */
  zoom(factor, at = this.from + this.span / 2) {
    const span = Math.max(this.span / factor, SHORTEST_VIEW);
    this.show(at - ((at - this.from) * span) / this.span, span);
  }

  /** Outlines operations, and brings the first two into view. @param {number[]} operations */
  choose(operations) {
    this.chosen = new Set(operations);
    const bars = operations.flatMap((operation) => {
      const bar = this.operations.get(operation);
      return bar ? [bar] : [];
    }).slice(0, 2);
    const from = Math.min(...bars.map((bar) => bar[0]));
    const span = Math.max(...bars.map((bar) => bar[1])) - from;
    if (bars.length > 0) this.show(from - span / 4, span * 1.5);
  }

  draw() {
    const height = AXIS_HEIGHT + this.data.lanes.length * ROW_HEIGHT;
    const context = freshContext(byId('lanes'), height);
    this.width = byId('lanes').clientWidth - GUTTER - 2;
    this.drawAxis(context, height);
    this.data.lanes.forEach((lane, row) => this.drawLane(context, lane, row));
    if (this.data.stays) this.drawSms(this.data.stays);
    byId('range').textContent = `${timeText(this.span)} of ${timeText(this.data.span)}`;
  }

  /** @param {CanvasRenderingContext2D} context @param {number} height */
  drawAxis(context, height) {
    const least = (this.span / this.width) * 110;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((multiple) => multiple * power >= least) ?? 10);
    for (let i = Math.ceil(this.from / step); i * step <= this.from + this.span; i++) {
      context.fillStyle = themeColour('rule');
      context.fillRect(this.x(i * step), 4, 1, height);
      const label = i === 0 ? '0' : timeText(i * step, 10);
      if (this.x(i * step) + context.measureText(label).width + 4 > GUTTER + this.width) continue;
      context.fillStyle = themeColour('faint');
      context.fillText(label, this.x(i * step) + 4, 11);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {PageData['lanes'][0]} lane @param {number} row */
  drawLane(context, lane, row) {
    const top = AXIS_HEIGHT + row * ROW_HEIGHT;
    const middle = top + BAR_HEIGHT / 2;
    context.fillStyle = context.strokeStyle = themeColour('ink');
    context.lineWidth = 2;
    context.fillText(lane.label, 0, middle);
    context.fillStyle = themeColour('faint');
    let queuedUntil = 0;
    for (const [start, , , , operation, issued] of lane.bars) {
      const from = Math.max(this.x(issued), queuedUntil);
      if (operation < 0 || this.x(start) - from < 1) continue;
      queuedUntil = this.x(start);
      context.fillRect(from, middle, queuedUntil - from, 1);
    }
    let lastPixel = -1;
    for (const [start, end, kind, label, operation] of lane.bars) {
      if (!this.inView(start, end)) continue;
      const x = this.x(start);
      const width = this.x(end) - x;
      const chosen = this.chosen.has(operation);
      if (width < 1 && Math.floor(x) === lastPixel && !chosen) continue;
      lastPixel = Math.floor(x);
      context.fillStyle = this.data.colours[kind];
      context.fillRect(x, top, width > 4 ? width - 1 : Math.max(width, 1.5), BAR_HEIGHT);
      if (chosen) context.strokeRect(x, top, width, BAR_HEIGHT);
      if (width < 30) continue;
      context.fillStyle = '#000';
      const room = Math.floor((width - 6) / context.measureText('0').width);
      const name = this.data.labels[label].name;
      context.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, x + 3, middle);
    }
  }

  /** Each kernel has a hue, and grids that share an SM blend. @param {Stay[]} stays */
  drawSms(stays) {
    const context = freshContext(byId('sms'), SM_MAP_HEIGHT + 8);
    const rowHeight = SM_MAP_HEIGHT / this.data.sms;
    context.fillStyle = themeColour('ink');
    context.fillText('SM 0', 0, 14);
    context.fillText(`SM ${this.data.sms - 1}`, 0, SM_MAP_HEIGHT + 2);
    context.fillStyle = themeColour('panel');
    context.fillRect(GUTTER, 8, this.width, SM_MAP_HEIGHT);
    for (const [start, end, sm, , operation] of stays) {
      if (!this.inView(start, end)) continue;
      context.fillStyle = gridColour(this.operations.get(operation)?.[3] ?? 0);
      const x = this.x(start);
      context.fillRect(x, 8 + sm * rowHeight, Math.max(this.x(end) - x, 1), rowHeight);
    }
  }

  /** Whether the pointer is on a stretch of time, or within two pixels of it.
   * @param {MouseEvent} event @param {Bar | Stay} stretch */
  touches(event, [start, end]) {
    return this.timeAt(event.offsetX + 2) >= start && this.timeAt(event.offsetX - 2) <= end;
  }

  /** @param {MouseEvent} event */
  barAt(event) {
    const lane = this.data.lanes[Math.floor((event.offsetY - AXIS_HEIGHT) / ROW_HEIGHT)];
    return event.offsetX < GUTTER ? undefined : lane?.bars.find((bar) => this.touches(event, bar));
  }

  /** @param {MouseEvent} event */
  barTip(event) {
    const bar = this.barAt(event);
    if (!bar) return '';
    const [start, end, , label, operation, issued] = bar;
    const { name, detail } = this.data.labels[label];
    const delay = operation >= 0 ? `, started ${timeText(start - issued)} after its call` : '';
    return `${name}\n${timeText(end - start)}${delay}\n${detail}`;
  }

  /** @param {MouseEvent} event */
  smTip(event) {
    const sm = Math.floor(((event.offsetY - 8) / SM_MAP_HEIGHT) * this.data.sms);
    if (sm < 0 || event.offsetX < GUTTER) return '';
    const here = (this.data.stays ?? []).filter((stay) => stay[2] === sm && this.touches(event, stay));
    const lines = here.slice(0, 8).map(([, , , blocks, operation]) => {
      const label = this.data.labels[this.operations.get(operation)?.[3] ?? 0];
      return `${label.name}: ${blocks} at once`;
    });
    return [`SM ${sm}`, ...lines].join('\n');
  }
}

/** Steps by the golden angle, so that neighbours differ most. @param {number} label */
function gridColour(label) {
  return `hsl(${(label * 137.5) % 360} 70% 48% / 60%)`;
}

/** Names the SM map's colours under it. @param {Timeline} timeline */
function addSmLegend({ data, operations }) {
  const labels = new Set(data.stays?.map((stay) => operations.get(stay[4])?.[3] ?? 0));
  const legend = document.createElement('ul');
  legend.className = 'legend';
  for (const label of [...labels].slice(0, 12)) {
    const item = legend.appendChild(document.createElement('li'));
    item.appendChild(document.createElement('i')).style.background = gridColour(label);
    item.append(`${data.labels[label].name.slice(0, 40)} (${data.labels[label].detail.split('\n')[0]})`);
  }
  byId('sms').after(legend);
}

/** @param {MouseEvent} event @param {string} text */
function showTip(event, text) {
  const tip = byId('tip');
  tip.hidden = text === '';
  tip.textContent = text;
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24)}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

/** Marks these source lines and findings, and no others. @param {(Element | null)[]} elements */
function markOnly(elements) {
  document.querySelectorAll('.chosen').forEach((element) => element.classList.remove('chosen'));
  for (const element of elements) element?.classList.add('chosen');
  const line = elements.find((element) => element instanceof HTMLLIElement);
  const list = line?.parentElement;
  if (!line || !list) return;
  list.scrollTop += line.getBoundingClientRect().top - list.getBoundingClientRect().top - 80;
}

/** @param {Timeline} timeline @param {HTMLElement} canvas @param {(event: MouseEvent) => string} tip */
function followPointer(timeline, canvas, tip) {
  canvas.addEventListener('wheel', (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    timeline.zoom(2 ** (-event.deltaY / 200), timeline.timeAt(event.offsetX));
  }, { passive: false });
  canvas.addEventListener('pointermove', (event) => {
    const shift = (event.movementX / timeline.width) * timeline.span;
    if (event.buttons === 1) timeline.show(timeline.from - shift, timeline.span);
    showTip(event, event.buttons === 1 ? '' : tip(event));
  });
  canvas.addEventListener('pointerleave', (event) => showTip(event, ''));
}

/** @param {Timeline} timeline */
function followControls(timeline) {
  /** @type {Record<string, () => void>} */
  const keys = {
    '+': () => timeline.zoom(2),
    '-': () => timeline.zoom(0.5),
    '0': () => timeline.show(0, timeline.data.span),
    ArrowLeft: () => timeline.show(timeline.from - timeline.span / 5, timeline.span),
    ArrowRight: () => timeline.show(timeline.from + timeline.span / 5, timeline.span),
  };
  byId('lanes').addEventListener('keydown', (event) => keys[event.key]?.());
  byId('zoom-in').onclick = keys['+'];
  byId('zoom-out').onclick = keys['-'];
  byId('zoom-reset').onclick = keys['0'];
  addEventListener('resize', () => timeline.draw());
  matchMedia('(prefers-color-scheme: dark)').onchange = () => timeline.draw();
}

/** @param {Timeline} timeline */
function linkFindings(timeline) {
  const { findings, labels } = timeline.data;
  const cards = [...document.querySelectorAll('.finding')];
  cards.forEach((card, index) => {
    const button = /** @type {HTMLElement} */ (card.querySelector('button'));
    button.hidden = !findings[index].some((operation) => timeline.operations.has(operation));
    button.onclick = () => {
      timeline.choose(findings[index]);
      markOnly([card, ...[...card.querySelectorAll('a')].map((link) => byId(link.hash.slice(1)))]);
      byId('lanes').scrollIntoView({ block: 'nearest' });
    };
  });
  byId('lanes').addEventListener('click', (event) => {
    const bar = timeline.barAt(event);
    if (!bar) return;
    timeline.chosen = new Set(bar[4] >= 0 ? [bar[4]] : []);
    timeline.draw();
    markOnly([byId(labels[bar[3]].line), ...cards.filter((_, i) => findings[i].includes(bar[4]))]);
  });
}

if (byId('data')) {
  const timeline = new Timeline(JSON.parse(byId('data').textContent ?? ''));
  followPointer(timeline, byId('lanes'), (event) => timeline.barTip(event));
  followPointer(timeline, byId('sms'), (event) => timeline.smTip(event));
  followControls(timeline);
  linkFindings(timeline);
  addSmLegend(timeline);
  timeline.draw();
}
