import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { dayOf } from '../core/time.ts';
import { formatCount, formatDollars, formatDuration, formatTime } from '../format.ts';
import { card, formatShare, renderCharts } from './charts.ts';
import type { ReportData, Score } from './data.ts';
import { figuresOf, type Figures } from './figures.ts';
import { html, Markup } from './html.ts';
import { decisionsTable, itemsTable } from './tables.ts';

const NONE = '–';
const ASSETS = ['filters.js', 'page.css', 'charts.css', 'tables.css'];

function headline(figures: Figures, { needsPerson, waiting, replay }: ReportData): Score[] {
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
  if (replay) {
    const closed = {
      label: 'Would have closed',
      value: formatCount(replay.wouldHaveClosed.length),
      note: 'real reports',
    };
    return [...common, median, rate, closed];
  }
  return [
    ...common,
    median,
    rate,
    { label: 'Findings fixed', value: formatCount(findingsFixed), note: 'by a later push' },
    {
      label: 'Need a person',
      value: formatCount(needsPerson.length),
      note: `${formatCount(waiting.count)} wait on maintainers`,
    },
  ];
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

function peopleTables(data: ReportData): Markup[] {
  return [
    itemsTable(data, data.needsPerson, {
      id: 'needs-person',
      title: 'Need a person',
      note: 'Repokeeper has stopped on these. To run one again, use repokeeper retry.',
      empty: 'Nothing needs a person.',
    }),
    itemsTable(data, data.waiting.items, {
      id: 'waiting',
      title: 'Waiting on maintainers',
      note: 'From the last daily stale run, longest first.',
      empty: 'Nothing is known to wait on maintainers.',
      total: data.waiting.count,
    }),
  ];
}

function renderBody(data: ReportData): Markup {
  const { subject, fromMs, toMs, madeAtMs, replay } = data;
  const figures = figuresOf(data);
  const wouldHaveClosed =
    replay &&
    itemsTable(data, replay.wouldHaveClosed, {
      id: 'would-have-closed',
      title: 'Real reports that would have been closed',
      note: 'Maintainers took these seriously, and Repokeeper would not have.',
      empty: 'None.',
    });
  const links = replay
    ? { 'would-have-closed': 'Would have closed', decisions: 'Decisions' }
    : { decisions: 'Decisions', 'needs-person': 'Need a person', waiting: 'Waiting on maintainers' };
  return html`<header class="top">
      <div>
        <p class="brand">Repokeeper ${replay ? 'replay' : 'report'}</p>
        <h1>${subject}</h1>
        <p>${dayOf(fromMs)} to ${dayOf(toMs)}${replay && '. Nothing was written to GitHub.'}</p>
      </div>
      <nav aria-label="Tables">
        ${Object.entries(links).map(([id, name]) => html`<a href="#${id}">${name}</a>`)}
      </nav>
    </header>
    <main>
      <dl class="scores">${headline(figures, data).map(renderScore)}</dl>
      ${wouldHaveClosed} ${replay && scoresCard(replay.scores)} ${renderCharts(figures, replay !== undefined)}
      ${decisionsTable(data)} ${!replay && peopleTables(data)}
    </main>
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
        ${new Markup(`<style>${styles.join('')}</style>`)}
      </head>
      <body>
        ${renderBody(data)} ${new Markup(`<script>${script}</script>`)}
      </body>
    </html>`.source;
}
