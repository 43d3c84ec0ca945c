import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { dayOf } from '../core/time.ts';
import { formatCount, formatDollars, formatDuration, formatTime } from '../format.ts';
import { gapsIn } from '../inbox/wording.ts';
import { card, formatShare, renderCharts } from './charts.ts';
import { jobColours } from './colours.ts';
import type { ReportData, Score } from './data.ts';
import { figuresOf, type Figures } from './figures.ts';
import { html, Markup, type Content } from './html.ts';
import { decisionsTable, inboxTable, wouldHaveClosedTable } from './tables.ts';

const NONE = '–';
const ASSETS = ['filters.js', 'page.css', 'charts.css', 'tables.css'];

function headline(figures: Figures, { replay }: ReportData): Score[] {
  const { decisions, items, response, dollars, turns, judged, reversed, findingsFixed } = figures;
  const perDecision =
    decisions > 0 ? `${formatDollars(dollars / decisions)} a decision` : 'on runs that did not finish';
  const common = [
    {
      label: 'Decisions',
      value: formatCount(decisions),
      note: `on ${formatCount(items)} ${items === 1 ? 'item' : 'items'}`,
    },
    {
      label: 'Spend',
      value: formatDollars(dollars),
      note: turns > 0 ? perDecision : 'no model was used',
    },
  ];
  const median = {
    label: replay ? 'Median decision' : 'Median response',
    value: response.medianMs === undefined ? NONE : formatDuration(response.medianMs),
    note: response.slowMs === undefined ? 'no new items' : `90% within ${formatDuration(response.slowMs)}`,
  };
  const rate = {
    label: replay ? 'Unlike history' : 'Reversed',
    value: judged > 0 ? formatShare(reversed, judged) : NONE,
    note: `${formatCount(reversed)} of ${formatCount(judged)} ${replay ? 'decisions' : 'actions'}`,
  };
  const last = replay
    ? { label: 'Would have closed', value: formatCount(replay.wouldHaveClosed.length), note: 'real reports' }
    : { label: 'Findings fixed', value: formatCount(findingsFixed), note: 'by a later push' };
  return [...common, median, rate, last];
}

function renderScore({ label, value, note }: Score): Markup {
  return html`<div>
    <dt>${label}</dt>
    <dd><b>${value}</b><small>${note}</small></dd>
  </div>`;
}

function scoresCard(scores: Score[]): Markup {
  const list = scores.length > 0 && html`<dl class="measures">${scores.map(renderScore)}</dl>`;
  return card('Scores', 'Set against what really happened', list, 'History gives nothing to score against.');
}

/** The page is one file, so each repository's figures are in it. The quietest are left out past this many. */
const MAX_VIEWS = 100;

/** The data of the whole page under the empty name, then each repository's part of it. */
function viewsOf(data: ReportData): [string, ReportData][] {
  const { runs, inbox } = data;
  if (inbox.repositories.length < 2) return [['', data]];
  const views = new Map<string, ReportData>(
    inbox.repositories.map((one) => [
      one.repository,
      { ...data, runs: [], inbox: { items: [], repositories: [one] } },
    ]),
  );
  for (const run of runs) views.get(run.repository)?.runs.push(run);
  for (const item of inbox.items) views.get(item.repository)?.inbox.items.push(item);
  const size = ([, view]: [string, ReportData]) => view.runs.length + view.inbox.items.length;
  const busiest = new Map([...views].sort((first, second) => size(second) - size(first)).slice(0, MAX_VIEWS));
  return [['', data], ...[...views].filter(([name]) => busiest.has(name))];
}

const viewAttributes = (name: string) => html`data-view="${name}"${name !== '' && html` hidden`}`;

function renderFigures(data: ReportData): Markup {
  const figures = figuresOf(data);
  const { replay } = data;
  return html`<dl class="scores">${headline(figures, data).map(renderScore)}</dl>
    ${replay && [wouldHaveClosedTable(data, replay.wouldHaveClosed), scoresCard(replay.scores)]}
    ${renderCharts(figures, replay !== undefined)}`;
}

function renderInbox(data: ReportData, views: [string, ReportData][]): Markup {
  const gaps = views.map(
    ([name, { inbox }]) => html`<span class="gap" ${viewAttributes(name)}>${gapsIn(inbox).join(' ')}</span>`,
  );
  const empty = gapsIn(data.inbox).length > 0 ? 'Not known yet.' : 'Nothing needs a person.';
  return inboxTable(data, ['What needs a person now, most urgent first. ', gaps], empty);
}

const FIRST_STEPS = html`<section class="card steps">
  <h2>Nothing has run yet</h2>
  <ul>
    <li>
      For a deployment's records, add <code>--project ID</code>. For those of <code>serve</code>, set its
      <code>REPOKEEPER_DATA_DIR</code>.
    </li>
    <li>If the App is installed, <code>repokeeper doctor</code> checks that events reach it.</li>
    <li>
      To see what it would have done, run <code>repokeeper replay OWNER/NAME --report replay.html</code>.
    </li>
  </ul>
</section>`;

function renderMain(data: ReportData, views: [string, ReportData][]): Content {
  if (data.replay) return [renderFigures(data), decisionsTable(data)];
  if (data.inbox.repositories.length === 0) return FIRST_STEPS;
  return [
    renderInbox(data, views),
    html`<div id="figures">
      ${views.map(([name, view]) => html`<div class="view" ${viewAttributes(name)}>${renderFigures(view)}</div>`)}
    </div>`,
    decisionsTable(data),
  ];
}

function renderBody(data: ReportData): Markup {
  const { subject, fromMs, toMs, madeAtMs, replay, inbox } = data;
  const views = viewsOf(data);
  const links = replay
    ? { 'would-have-closed': 'Would have closed', decisions: 'Decisions' }
    : inbox.repositories.length > 0 && { inbox: 'Inbox', figures: 'Figures', decisions: 'Decisions' };
  const options = views.map(([name]) => html`<option value="${name}">${name || 'All'}</option>`);
  return html`<header class="top">
      <div>
        <p class="brand">Repokeeper ${replay ? 'replay' : 'report'}</p>
        <h1>${views.map(([name]) => html`<span ${viewAttributes(name)}>${name || subject}</span>`)}</h1>
        <p>${dayOf(fromMs)} to ${dayOf(toMs)}${replay && '. Nothing was written to GitHub.'}</p>
      </div>
      <nav aria-label="Sections">
        ${Object.entries(links).map(([id, name]) => html`<a href="#${id}">${name}</a>`)}
        ${
          views.length > 1 &&
          html`<label
            >Repository<select id="repository" autocomplete="off">
              ${options}
            </select></label
          >`
        }
      </nav>
    </header>
    <main>${renderMain(data, views)}</main>
    <footer class="bottom">
      Made ${formatTime(madeAtMs)} UTC. It can quote private issues and name reports of vulnerabilities: keep
      it among maintainers.
    </footer>`;
}

/** A browser hashes a script after changing its line ends to these. */
async function readAsset(name: string): Promise<string> {
  return (await readFile(new URL(name, import.meta.url), 'utf8')).replaceAll('\r\n', '\n');
}

/** One file that asks for nothing. Its policy would stop a script or a request even if the escaping failed. */
export async function renderReport(data: ReportData): Promise<string> {
  const [script = '', ...styles] = await Promise.all(ASSETS.map(readAsset));
  const hash = createHash('sha256').update(script).digest('base64');
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'; img-src data:; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="referrer" content="no-referrer" />
        <link rel="icon" href="data:," />
        <title>Repokeeper: ${data.subject}</title>
        ${new Markup(`<style>${jobColours()}${styles.join('')}</style>`)}
      </head>
      <body>
        ${renderBody(data)} ${new Markup(`<script>${script}</script>`)}
      </body>
    </html>`.source;
}
