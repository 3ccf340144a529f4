// Steps through the trace that page.cpp has put into the page. A folded step has no row, so a long trace
// costs little.
'use strict';

const byId = (id) => document.getElementById(id);
const trace = JSON.parse(byId('trace').textContent);
const steps = trace.steps;
const lastStep = steps.length - 1;

const mostUnfolded = 40;  // A trace up to this long opens in full.
const nearSteps = 2;      // Shown on each side of the current step.
const stepsPerUnfold = 100;
const mostColumns = 3;

const keySteps = [...new Set([...trace.shown, ...trace.offending])].sort((a, b) => a - b);
const unfolded = new Set(steps.length <= mostUnfolded ? steps.keys() : keySteps);
const stepsOfLane = trace.lanes.map(() => []);
steps.forEach((step, index) => stepsOfLane[step.lane].push(index));
const hasColumns = trace.lanes.length <= mostColumns;
// By the latest offending step, every thread of a hang has begun to wait.
const opening = trace.offending.reduce((one, other) => Math.max(one, other), 0);
let current = opening;

// Strings become text nodes, which is what keeps the program's text from being markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const laneName = (index) => trace.lanes[steps[index].lane].name;
const shortSite = (step) => (step.file ? `${step.file.split('/').at(-1)}:${step.line}` : '');
const atSite = (step) => (step.file ? ` at ${shortSite(step)}` : '');
const sourcesOf = (index) => (steps[index].sources ?? []).map((source) => source.step);
const after = (indices) => indices.find((index) => index > current);
const before = (indices) => indices.filter((index) => index < current).at(-1);

function link(index) {
  const node = element('a', '', `step ${index}`);
  node.href = `#${index}`;
  return node;
}

const mention = (index) => [link(index), `, ${laneName(index)}: ${steps[index].text}${atSite(steps[index])}`];

function stepRow(index) {
  const step = steps[index];
  const cell = element('td', step.fault ? 'fault' : '', step.text);
  if (step.missed !== undefined) cell.append(element('div', 'stale', `STALE: missed ${step.missed}`));
  for (const weakness of step.weaknesses ?? []) cell.append(element('div', 'weak', weakness));
  if (trace.offending.includes(index)) cell.append(element('div', 'offending', trace.offence));
  // A row has one step, so that can run on over later columns.
  if (hasColumns) cell.colSpan = trace.lanes.length - step.lane;
  const lead = hasColumns ? Array.from({length: step.lane}, () => element('td', '')) : [element('td', '', laneName(index))];
  const row = element('tr', '', element('td', '', index), element('td', '', shortSite(step)), ...lead, cell);
  row.classList.toggle('current', index === current);
  row.classList.toggle('source', sourcesOf(current).includes(index));
  row.classList.toggle('future', index > current);
  row.dataset.step = index;
  return row;
}

// Unfolds the end that is nearer to the current step.
function unfold(begin, end) {
  const first = end <= current ? Math.max(begin, end - stepsPerUnfold) : begin;
  for (let index = first; index < Math.min(end, first + stepsPerUnfold); ++index) unfolded.add(index);
}

// Unfolds the steps of a thread that one grey box of the picture stands for.
function unfoldRun(first) {
  const run = stepsOfLane[steps[first].lane].filter((index) => index >= first).slice(0, stepsPerUnfold);
  for (const index of run) {
    if (trace.shown.includes(index)) break;
    unfolded.add(index);
  }
}

function foldRow(begin, end) {
  const cell = element('td', '', `${end - begin} folded steps`);
  cell.colSpan = 2 + (hasColumns ? trace.lanes.length : 2);
  const row = element('tr', 'fold', cell);
  Object.assign(row.dataset, {begin, end});
  return row;
}

function showOrder() {
  const visible = new Set([...unfolded, ...sourcesOf(current)]);
  for (let index = current - nearSteps; index <= current + nearSteps; ++index) {
    if (index >= 0 && index <= lastStep) visible.add(index);
  }
  const rows = [];
  let next = 0;
  for (const index of [...visible, steps.length].sort((a, b) => a - b)) {
    if (index > next) rows.push(index === next + 1 ? stepRow(next) : foldRow(next, index));
    if (index <= lastStep) rows.push(stepRow(index));
    next = index + 1;
  }
  byId('order').querySelector('tbody').replaceChildren(...rows);
}

function fill(list, entries) {
  list.replaceChildren(...entries.flatMap(([term, ...rest]) => [element('dt', '', term), element('dd', '', ...rest)]));
}

function showFacts() {
  const step = steps[current];
  byId('title').textContent = `Step ${current} of 0 to ${lastStep}, ${laneName(current)}: ${step.text}`;
  const facts = [];
  if (step.file) facts.push(['at', `${step.file}:${step.line}${step.function ? ` in ${step.function}` : ''}`]);
  if (step.place) facts.push(['memory', step.place]);
  if (step.opens) facts.push(['opens', step.opens]);
  if (step.epoch) facts.push(['epoch', `${step.epoch.name}, opened in `, link(step.epoch.step)]);
  if (step.read) facts.push(['read', step.read]);
  if (step.written) facts.push(['wrote', step.written]);
  if (step.sources?.length === 0) facts.push(['saw', 'no step of this trace: the initial value, or a write that is not listed']);
  for (const source of step.sources ?? []) {
    facts.push(['saw', ...mention(source.step), source.synchronises ? ', and synchronises with it' : '']);
  }
  if (step.missed !== undefined) facts.push(['missed', ...mention(step.missed)]);
  fill(byId('facts'), facts);

  const lines = Object.entries(trace.files[step.file] ?? {}).filter(([number]) => Math.abs(number - step.line) <= 3);
  byId('source').replaceChildren(...lines.map(([number, text]) =>
    element('div', Number(number) === step.line ? 'current' : '', `${number.padStart(5)}  ${text}`)));
  if (step.file && lines.length === 0) byId('source').append('The source file was not found when this page was made.');
}

function stateText(state) {
  const step = steps[state.step];
  switch (state.kind) {
    case 'unstarted': return [`starts only after ${laneName(state.until)}'s `, link(state.until), `: ${steps[state.until].text}`];
    case 'runs': return ['next ', link(state.step), `: ${step.text}`];
    case 'waits': return [`waits in ${step.text}${atSite(step)} until `, ...mention(state.until)];
    case 'hangs':
      return [`waits for ever in ${step.text}${atSite(step)}`, ...(state.obstacles ?? [])
          .filter((obstacle) => obstacle.step <= current)
          .flatMap((obstacle) => [`; ${obstacle.text} `, link(obstacle.step), ` of ${laneName(obstacle.step)}`])];
    case 'killed': return ['was killed in ', link(state.step), atSite(step)];
    case 'failed': return ['has failed in ', link(state.step), atSite(step)];
    case 'exited': return ['has exited'];
    default: return ['has no more steps in this trace'];
  }
}

function showThreads() {
  fill(byId('threads'), trace.lanes.map((lane) => {
    const state = lane.states.findLast((each) => each.from <= current + 1);
    return [lane.name, element('span', state.kind, ...stateText(state))];
  }));
}

// What has been clicked stays where it is, under the pointer.
function show(clickedPane) {
  const topOfRow = () => byId('order').querySelector(`[data-step="${current}"]`)?.getBoundingClientRect().top;
  const top = topOfRow();
  showOrder();
  showFacts();
  showThreads();
  byId('picture').querySelector('.current')?.classList.remove('current');
  byId(`step-${current}`)?.classList.add('current');
  if (clickedPane === byId('order')) clickedPane.scrollTop += topOfRow() - top;
  for (const pane of [byId('picture'), byId('order')]) {
    if (pane !== clickedPane) scrollToCurrent(pane);
  }
}

// scrollIntoView would move the whole page too.
function scrollToCurrent(pane) {
  const box = pane.querySelector('.current')?.getBoundingClientRect();
  if (!box) return;
  const view = pane.getBoundingClientRect();
  const margin = Math.min(60, view.height / 4);
  pane.scrollTop += Math.min(0, box.top - view.top - margin) + Math.max(0, box.bottom - view.bottom + margin);
  const left = box.left - view.left;
  pane.scrollLeft += Math.min(left, Math.max(0, left + box.width - pane.clientWidth));
}

// ---- The picture's size

const svg = byId('picture').querySelector('svg');
const naturalWidth = svg.width.baseVal.value;
const leastOpeningZoom = 0.92;  // The smallest text is then 11 pixels high.
const fittingZoom = () => Math.min(1, byId('picture').clientWidth / naturalWidth);
let zoom = 1;

// The picture's own headings would scroll away, so these stand in for them.
function placeLaneHeadings() {
  const origin = svg.getBoundingClientRect().left;
  byId('lanes').replaceChildren(...[...svg.querySelectorAll('[id^="lane-"]')].map((heading) => {
    const box = heading.getBoundingClientRect();
    const node = element('div', '', trace.lanes[heading.id.slice('lane-'.length)].name);
    Object.assign(node.style, {left: `${box.left - origin}px`, width: `${box.width}px`});
    return node;
  }));
}

function setZoom(wanted) {
  zoom = Math.min(3, Math.max(0.1, wanted));
  svg.style.width = `${Math.floor(naturalWidth * zoom)}px`;
  placeLaneHeadings();
  scrollToCurrent(byId('picture'));
}

// ---- The address, which always names the current step. A jump adds an entry to the history.

const jumpsBehind = () => history.state?.jumps ?? 0;

function keepAddress() {
  if (location.hash !== `#${current}`) history.replaceState({jumps: jumpsBehind()}, '', `#${current}`);
}

function go(index, clickedPane) {
  if (steps[index] === undefined) return;
  current = index;
  byId('notice').textContent = '';
  show(clickedPane);
  keepAddress();
}

function jump(index, clickedPane) {
  if (steps[index] !== undefined && index !== current) history.pushState({jumps: jumpsBehind() + 1}, '', `#${index}`);
  go(index, clickedPane);
}

function goToAddress() {
  const address = location.hash;
  const index = address === '' ? opening : Number(address.match(/^#(\d+)$/)?.[1]);
  if (steps[index] !== undefined) return go(index);
  go(current);
  byId('notice').textContent = `${address} names no step: this trace has the steps #0 to #${lastStep}.`;
}

// ---- Keys and clicks

function unfoldAround() {
  unfold(0, current);
  unfold(current, steps.length);
  show();
}

const ownLane = () => stepsOfLane[steps[current].lane];
const commands = [
  ['k', ['k', 'ArrowUp'], 'back', () => go(current - 1)],
  ['j', ['j', 'ArrowDown'], 'on', () => go(current + 1)],
  ['p', ['p'], 'back in thread', () => go(before(ownLane()))],
  ['n', ['n'], 'on in thread', () => go(after(ownLane()))],
  ['PgUp', ['PageUp'], 'back in picture', () => go(before(keySteps))],
  ['PgDn', ['PageDown'], 'on in picture', () => go(after(keySteps))],
  ['Home', ['Home'], 'first', () => jump(0)],
  ['End', ['End'], 'last', () => jump(lastStep)],
  ['w', ['w'], 'the write it saw', () => jump(sourcesOf(current)[0])],
  ['b', ['b'], 'the bug', () => jump(trace.offending[(trace.offending.indexOf(current) + 1) % trace.offending.length])],
  ['⌫', ['Backspace'], 'return', () => jumpsBehind() > 0 && history.back()],
  ['u', ['u'], 'unfold', unfoldAround],
  ['+', ['+', '='], 'zoom in', () => setZoom(zoom * 1.25)],
  ['-', ['-'], 'zoom out', () => setZoom(zoom / 1.25)],
  ['f', ['f'], 'fit', () => setZoom(fittingZoom())],
];

// A key that scrolls steps only in the table, or where there is nothing to scroll.
function isForScrolling(event) {
  if (!/^(Arrow|Page|Home|End)/.test(event.key)) return false;
  const pane = event.target.closest?.('[tabindex]');
  return pane ? pane !== byId('order') : document.documentElement.scrollHeight > innerHeight;
}

function onKey(event) {
  const command = commands.find(([, keys]) => keys.includes(event.key));
  if (!command || event.ctrlKey || event.metaKey || event.altKey || isForScrolling(event)) return;
  event.preventDefault();
  command.at(-1)();
}

function onClick(event) {
  const target = event.target.closest('a[href^="#"], [id^="step-"], [id^="fold-"], tbody tr');
  if (!target) return;
  event.preventDefault();
  // The first of two clicks may have put something else under the pointer.
  if (event.detail > 1) return;
  if (target.dataset.begin) {
    unfold(Number(target.dataset.begin), Number(target.dataset.end));
    return showOrder();
  }
  const index = Number(target.dataset.step ?? (target.id || target.hash).match(/\d+/)[0]);
  if (target.id.startsWith('fold-')) unfoldRun(index);
  jump(index, target.closest('#order, #picture'));
}

function startStepping() {
  const headings = ['step', 'line', ...(hasColumns ? trace.lanes.map((lane) => lane.name) : ['thread', ''])];
  byId('order').querySelector('thead').append(element('tr', '', ...headings.map((text) => element('th', text === 'thread' ? text : '', text))));
  for (const [label, , meaning, act] of commands) {
    const button = element('button', '', element('kbd', '', label), meaning);
    button.onclick = act;
    byId('keys').append(button);
  }
  addEventListener('keydown', onKey);
  // Browsers ignore changes of the address that come as fast as a held key repeats.
  addEventListener('keyup', keepAddress);
  addEventListener('click', onClick);
  addEventListener('popstate', goToAddress);
  setZoom(Math.max(leastOpeningZoom, fittingZoom()));
  goToAddress();
}

document.title = byId('headline').textContent = trace.headline;
byId('cause').textContent = trace.sentences.join('\n');
byId('intervals').textContent = trace.intervals.join('\n');
for (const lane of trace.lanes) {
  if (lane.output) byId('output').append(element('h2', '', `All output of ${lane.name}`), element('pre', '', lane.output));
}
if (steps.length > 0) startStepping();
