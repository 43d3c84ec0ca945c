/** Charts are laid out in CSS, so their text keeps its size on a phone and they need no script. */
import type { JobKind } from '../core/task.ts';
import { total } from '../eval/statistics.ts';
import { formatCount, formatDollars } from '../format.ts';
import { reportedJobs } from './data.ts';
import type { ByJob, Figures } from './figures.ts';
import { html, type Content, type Markup } from './html.ts';

const MAX_DATE_LABELS = 5;
const DAY = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' });
const MONTH = new Intl.DateTimeFormat('en-GB', { month: 'short', year: 'numeric', timeZone: 'UTC' });

interface ColumnChart {
  columns: { label: string; values: ByJob }[];
  format: (value: number) => string;
  /** The smallest step of the axis. */
  unit: number;
}

export function formatShare(part: number, whole: number): string {
  return `${((part / whole) * 100).toFixed(part === 0 || part === whole ? 0 : 1)}%`;
}

const lengthOf = (part: number, whole: number) => `${((part / whole) * 100).toFixed(2)}%`;

export function jobName(job: JobKind): Markup {
  return html`<span class="job ${job}">${job}</span>`;
}

export function card(title: string, note: Content, body: Content, empty: string): Markup {
  return html`<section class="card">
    <header>
      <h2>${title}</h2>
      <p>${note}</p>
    </header>
    ${body || html`<p class="empty">${empty}</p>`}
  </section>`;
}

/** The smallest round number that is at least `value`. */
function roundUp(value: number, unit: number): number {
  const power = Math.max(unit, 10 ** Math.floor(Math.log10(value)));
  const steps = power > unit ? [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10] : [1, 2, 3, 4, 5, 6, 8, 10];
  return (steps.find((step) => step * power >= value) ?? 10) * power;
}

function asTable({ columns, format }: ColumnChart, jobs: JobKind[]): Markup {
  const rows = columns.map(
    ({ label, values }) =>
      html`<tr>
        <th scope="row">${label}</th>
        ${jobs.map((job) => html`<td>${format(values[job] ?? 0)}</td>`)}
      </tr>`,
  );
  return html`<details>
    <summary>Numbers</summary>
    <table class="numbers">
      <thead>
        <tr>
          <td></td>
          ${jobs.map((job) => html`<th scope="col">${job}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
  </details>`;
}

function columnChart(title: string, chart: ColumnChart): Markup | undefined {
  const { columns, format, unit } = chart;
  const jobs = reportedJobs().filter((job) => columns.some(({ values }) => values[job]));
  if (jobs.length === 0) return undefined;
  const highest = Math.max(...columns.map(({ values }) => total(Object.values(values))));
  const top = 2 * roundUp(highest / 2, unit);
  const every = columns.length <= 7 ? 1 : Math.ceil(columns.length / MAX_DATE_LABELS);
  // Each label has columns on both sides to spread over, so none runs off the card.
  const side = Math.floor((every - 1) / 2);
  const isLabelled = (index: number) => index % every === side && index + side < columns.length;
  const bars = columns.map(({ label, values }, index) => {
    const present = jobs.filter((job) => values[job]);
    const tip = [label, ...present.map((job) => `${job}: ${format(values[job] ?? 0)}`)].join('\n');
    const parts = present.map(
      (job) => html`<i class="${job}" style="height:${lengthOf(values[job] ?? 0, top)}"></i>`,
    );
    return html`<div title="${tip}">${parts}${isLabelled(index) && html`<span>${label}</span>`}</div>`;
  });
  const sums = jobs.map(
    (job) =>
      html`<span
        >${jobName(job)} <b>${format(total(columns.map(({ values }) => values[job] ?? 0)))}</b></span
      >`,
  );
  return html`<div
      class="chart"
      role="img"
      aria-label="${title}: at most ${format(highest)}. The numbers follow."
    >
      <div class="axis">${[top, top / 2, 0].map((value) => html`<span>${format(value)}</span>`)}</div>
      <div class="columns">${bars}</div>
    </div>
    <div class="under">
      <p class="legend">${sums}</p>
      ${asTable(chart, jobs)}
    </div>`;
}

function bar(label: Content, job: JobKind, length: string, value: Content): Markup {
  return html`<li>
    <span>${label}</span><span class="track"><i class="${job}" style="width:${length}"></i></span
    ><span class="value">${value}</span>
  </li>`;
}

function verdictBars({ jobs }: Figures): Content {
  const groups = jobs
    .filter(({ job, verdicts }) => verdicts.length > 0 && job !== 'commands')
    .map(({ job, verdicts }) => {
      const decisions = total(verdicts.map(({ count }) => count));
      const bars = verdicts.map(({ verdict, count }) =>
        bar(verdict, job, lengthOf(count, decisions), formatCount(count)),
      );
      return html`<div>
        <h3>${jobName(job)}</h3>
        <ul class="bars">
          ${bars}
        </ul>
      </div>`;
    });
  return groups.length > 0 && html`<div class="groups">${groups}</div>`;
}

function reversalBars({ jobs }: Figures): Content {
  const acted = jobs.filter(({ judged }) => judged > 0);
  const topPercent = roundUp(
    Math.max(10, ...acted.map(({ reversed, judged }) => (100 * reversed) / judged)),
    10,
  );
  const bars = acted.map(({ job, reversed, judged }) => {
    const value = html`<b>${formatShare(reversed, judged)}</b> ${formatCount(reversed)} of
      ${formatCount(judged)}`;
    return bar(jobName(job), job, lengthOf((100 * reversed) / judged, topPercent), value);
  });
  return (
    bars.length > 0 &&
    html`<ul class="bars rates">
        ${bars}
      </ul>
      <p class="scale">A full bar is ${topPercent}%.</p>`
  );
}

export function renderCharts(figures: Figures, isReplay: boolean): Markup {
  const { days, columns } = figures.overTime;
  const per =
    { 1: 'a day', 7: 'a week', 30: 'a month', 91: 'a quarter', 365: 'a year' }[days] ?? `every ${days} days`;
  const dated = (pick: 'decisions' | 'dollars') =>
    columns.map((column) => ({
      label: (days > 7 ? MONTH : DAY).format(column.fromMs),
      values: column[pick],
    }));
  const bands = figures.response.bands.map(({ label, items }) => ({ label, values: items }));
  const volume = columnChart('Decisions', { columns: dated('decisions'), format: formatCount, unit: 1 });
  const spend = columnChart('Spend', { columns: dated('dollars'), format: formatDollars, unit: 0.01 });
  const response = columnChart('Items', { columns: bands, format: formatCount, unit: 1 });
  const [waited, reversal, reversed] = isReplay
    ? [
        'Items, by how long the decision took',
        'Disagreement with history',
        'Decisions that differ from what maintainers did',
      ]
    : [
        'New items, by the wait for a label, comment or review',
        'Reversal rate',
        'A label removed, a close reopened, a thumbs-down, or an undo',
      ];
  return html`<div class="charts">
    ${card('Volume', `Decisions ${per}`, volume, 'No decisions in this period.')}
    ${(spend || !isReplay) && card('Spend', `Model cost ${per}, at the configured prices`, spend, 'Nothing was spent.')}
    ${card('Time to first response', waited, response, 'No new item was answered.')}
    ${card(reversal, reversed, reversalBars(figures), 'Nothing was written, so nothing could be reversed.')}
    ${card('Verdicts', "Each bar is a share of its job's decisions", verdictBars(figures), 'No verdicts yet.')}
  </div>`;
}
