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
const mostColumns = 5;

const keySteps = [...new Set([...trace.shown, ...trace.offending])].sort((a, b) => a - b);
const unfolded = new Set(steps.length <= mostUnfolded ? steps.keys() : keySteps);
const stepsOfLane = trace.lanes.map(() => []);
steps.forEach((step, index) => stepsOfLane[step.lane].push(index));
const hasColumns = trace.lanes.length <= mostColumns;
const visited = [];
let current = trace.offending.at(-1) ?? 0;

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
  if (trace.offending.includes(index)) cell.append(element('div', 'offending', trace.offence));
  // A row has one step, so that can run on over later columns.
  if (hasColumns) cell.colSpan = trace.lanes.length - step.lane;
  const lead = hasColumns ? Array.from({length: step.lane}, () => element('td', '')) : [element('td', '', laneName(index))];
  const row = element('tr', '', element('td', '', index), element('td', '', shortSite(step)), ...lead, cell);
  row.classList.toggle('current', index === current);
  row.classList.toggle('source', sourcesOf(current).includes(index));
  row.classList.toggle('future', index > current);
  row.onclick = () => jump(index);
  return row;
}

// Unfolds the end that is nearer to the current step.
function unfold(begin, end) {
  const first = end <= current ? Math.max(begin, end - stepsPerUnfold) : begin;
  for (let index = first; index < Math.min(end, first + stepsPerUnfold); ++index) unfolded.add(index);
}

function foldRow(begin, end) {
  const cell = element('td', '', `${end - begin} folded steps`);
  cell.colSpan = 2 + (hasColumns ? trace.lanes.length : 2);
  const row = element('tr', 'fold', cell);
  row.onclick = () => {
    unfold(begin, end);
    showOrder();
  };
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
  if (step.epoch) facts.push(['epoch', step.epoch]);
  if (step.read) facts.push(['read', step.read]);
  if (step.written) facts.push(['wrote', step.written]);
  if (step.sources?.length === 0) facts.push(['saw', 'no write of this trace: the value that was there at first']);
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

function laneState(lane) {
  const done = stepsOfLane[lane].filter((index) => index <= current).at(-1);
  const next = after(stepsOfLane[lane]);
  const waiting = (...parts) => [element('span', 'waiting', ...parts)];
  const step = steps[done];
  if (step?.waits === 'for ever') {
    const holder = step.holder === undefined ? [] : ['; last written or locked by ', ...mention(step.holder)];
    return waiting(`waits for ever in ${step.text}${atSite(step)}`, ...holder);
  }
  if (next === undefined) return ['has no more steps in this trace'];
  const awaited = sourcesOf(next).find((index) => index > current && steps[index].lane !== lane);
  if (awaited !== undefined) {
    const verb = step?.waits || steps[next].mayWait ? 'waits' : 'goes on';
    const relation = verb === 'waits' ? 'for' : 'only after';
    return waiting(`${verb}${atSite(steps[next])} ${relation} ${laneName(awaited)}'s `, link(awaited), `: ${steps[awaited].text}`);
  }
  return ['next ', link(next), `: ${steps[next].text}`];
}

function show() {
  showOrder();
  showFacts();
  fill(byId('threads'), trace.lanes.map((lane, index) => [lane.name, ...laneState(index)]));
  byId('picture').querySelector('.current')?.classList.remove('current');
  byId(`step-${current}`)?.classList.add('current');
  for (const pane of ['picture', 'order']) scrollToCurrent(byId(pane));
}

// scrollIntoView would move the whole page too.
function scrollToCurrent(pane) {
  const box = pane.querySelector('.current')?.getBoundingClientRect();
  if (!box) return;
  const view = pane.getBoundingClientRect();
  const margin = view.height / 4;
  pane.scrollTop += Math.min(0, box.top - view.top - margin) + Math.max(0, box.bottom - view.bottom + margin);
}

function go(index) {
  if (steps[index] === undefined) return;
  current = index;
  show();
}

function jump(index) {
  if (steps[index] !== undefined && index !== current) visited.push(current);
  go(index);
}

function unfoldAround() {
  unfold(0, current);
  unfold(current, steps.length);
  show();
}

const ownLane = () => stepsOfLane[steps[current].lane];
const commands = [
  ['↑', ['ArrowUp', 'ArrowLeft', 'k'], 'back', () => go(current - 1)],
  ['↓', ['ArrowDown', 'ArrowRight', 'j'], 'on', () => go(current + 1)],
  ['p', ['p'], 'back in thread', () => go(before(ownLane()))],
  ['n', ['n'], 'on in thread', () => go(after(ownLane()))],
  ['PgUp', ['PageUp'], 'back in picture', () => go(before(keySteps))],
  ['PgDn', ['PageDown'], 'on in picture', () => go(after(keySteps))],
  ['Home', ['Home'], 'first', () => jump(0)],
  ['End', ['End'], 'last', () => jump(lastStep)],
  ['w', ['w'], 'the write it saw', () => jump(sourcesOf(current)[0])],
  ['b', ['b'], 'the bug', () => jump(trace.offending[(trace.offending.indexOf(current) + 1) % trace.offending.length])],
  ['⌫', ['Backspace'], 'return', () => go(visited.pop())],
  ['u', ['u'], 'unfold', unfoldAround],
];

function goToAddress() {
  if (/^#\d+$/.test(location.hash)) jump(Number(location.hash.slice(1)));
}

function startStepping() {
  const headings = ['step', 'line', ...(hasColumns ? trace.lanes.map((lane) => lane.name) : ['thread', ''])];
  byId('order').querySelector('thead').append(element('tr', '', ...headings.map((text) => element('th', '', text))));
  for (const [label, , meaning, act] of commands) {
    const button = element('button', '', element('kbd', '', label), meaning);
    button.onclick = act;
    byId('keys').append(button);
  }
  addEventListener('keydown', (event) => {
    const command = commands.find(([, keys]) => keys.includes(event.key));
    if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    command.at(-1)();
  });
  addEventListener('click', (event) => {
    const target = event.target.closest('a[href^="#"], [id^="step-"]');
    if (!target) return;
    event.preventDefault();
    jump(Number((target.id || target.hash).match(/\d+/)[0]));
  });
  addEventListener('hashchange', goToAddress);
  show();
  goToAddress();
}

document.title = byId('headline').textContent = trace.headline;
byId('cause').textContent = trace.sentences.join('\n');
for (const lane of trace.lanes) {
  if (lane.output) byId('output').append(element('h2', '', `All output of ${lane.name}`), element('pre', '', lane.output));
}
if (steps.length > 0) startStepping();
