/** Every row is in the page. The script only hides those that a filter or the page size leaves out. */
import { formatCount, formatDollars, formatDuration, formatItem, formatTime, oneLine } from '../format.ts';
import type { ListedItem } from '../listings.ts';
import { jobName } from './charts.ts';
import type { ReportData, ReportRun } from './data.ts';
import { html, type Content, type Markup } from './html.ts';

const PAGE_ROWS = 15;
/** Past this a browser slows down. The charts still count every run. */
const MAX_ROWS = 10_000;

interface Filter {
  /** Rows carry their values in `data-<key>`, with `|` between them. */
  key: string;
  label: string;
  choices: string[];
}

interface Table {
  id: string;
  title: string;
  note: string;
  empty: string;
  headings: string[];
  rows: Markup[];
  total: number;
  filters?: Filter[];
}

function renderFilter({ key, label, choices }: Filter): Markup {
  const options = [...new Set(choices)].sort().map((choice) => html`<option>${choice}</option>`);
  return html`<label
    >${label}<select data-key="${key}">
      <option value="">All</option>
      ${options}
    </select></label
  >`;
}

function renderTable({ id, title, note, empty, headings, rows, total, filters = [] }: Table): Markup {
  const cut = total > rows.length && ` ${formatCount(rows.length)} of ${formatCount(total)} are listed.`;
  const body = html`<div class="filters">
      <label class="search">Search<input type="search" autocomplete="off" /></label>
      ${filters.filter(({ choices }) => choices.length > 0).map(renderFilter)}
    </div>
    <table aria-labelledby="${id}-title">
      <thead>
        <tr>
          ${headings.map((heading) => html`<th scope="col">${heading}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
    <footer><span role="status"></span><button type="button" hidden>Show more</button></footer>`;
  return html`<section class="card list" id="${id}" data-page="${PAGE_ROWS}">
    <header>
      <h2 id="${id}-title">${title} <span class="count">${formatCount(total)}</span></h2>
      <p>${note}${cut}</p>
    </header>
    ${rows.length > 0 ? body : html`<p class="empty">${empty}</p>`}
  </section>`;
}

/** GitHub sends an issue's address on to the pull request of that number. */
function itemCell({ subject, serverUrl }: ReportData, item: Omit<ListedItem, 'reason'>): Markup {
  const { repository, number, title } = item;
  const url = `${serverUrl}/${repository}${number > 0 ? `/issues/${number}` : ''}`;
  const name = repository === subject && number > 0 ? `#${number}` : formatItem(item);
  return html`<td class="item"><a href="${url}">${name}</a> <bdi>${oneLine(title)}</bdi></td>`;
}

const beyondPage = (index: number): Content => index >= PAGE_ROWS && html` hidden`;

function marksOf(
  { reversals, findingsFixed, isDecision, isShadow, verdict }: ReportRun,
  isReplay: boolean,
): string[] {
  const marks = [
    reversals.length > 0 && (isReplay ? 'disagrees' : 'reversed'),
    findingsFixed > 0 && 'finding fixed',
    !isDecision && verdict !== 'undo' && 'unfinished',
    isShadow && 'shadow',
  ];
  return marks.filter((mark) => mark !== false);
}

function decisionRow(data: ReportData, run: ReportRun, index: number): Markup {
  const { job, verdict, summary, actions, reversals, findingsFixed, dollars } = run;
  const marks = marksOf(run, data.replay !== undefined);
  const notes = [
    actions.length > 0 && html`<small>${actions.join(', ')}</small>`,
    reversals.length > 0 &&
      html`<small class="bad">${data.replay ? 'But' : 'Reversed:'} ${reversals.join('; ')}</small>`,
    findingsFixed > 0 && html`<small class="good">Findings fixed: ${findingsFixed}</small>`,
  ];
  return html`<tr
    data-job="${job}"
    data-verdict="${verdict}"
    data-mark="${marks.join('|')}"
    ${beyondPage(index)}
  >
    ${itemCell(data, run)}
    <td>${jobName(job)}</td>
    <td><span class="tag">${verdict}</span></td>
    <td class="why"><bdi>${summary}</bdi>${notes}</td>
    <td class="figure">${dollars > 0 && formatDollars(dollars)}</td>
    <td class="figure">${formatTime(run.atMs)}</td>
  </tr>`;
}

export function decisionsTable(data: ReportData): Markup {
  const runs = data.runs.slice(-MAX_ROWS).reverse();
  return renderTable({
    id: 'decisions',
    title: 'Decisions',
    note: 'Every logged run, newest first, with those that failed or were put off.',
    empty: 'Nothing ran in this period.',
    headings: ['Item', 'Job', 'Verdict', 'What happened', 'Cost', 'When (UTC)'],
    rows: runs.map((run, index) => decisionRow(data, run, index)),
    total: data.runs.length,
    filters: [
      { key: 'job', label: 'Job', choices: runs.map(({ job }) => job) },
      { key: 'verdict', label: 'Verdict', choices: runs.map(({ verdict }) => verdict) },
      { key: 'mark', label: 'Only', choices: runs.flatMap((run) => marksOf(run, data.replay !== undefined)) },
    ],
  });
}

export function itemsTable(
  data: ReportData,
  items: ListedItem[],
  table: Pick<Table, 'id' | 'title' | 'note' | 'empty'> & { total?: number },
): Markup {
  const jobs = items.flatMap(({ job }) => job ?? []);
  const hasAges = items.some(({ sinceMs }) => sinceMs);
  const rows = items.slice(0, MAX_ROWS).map(
    ({ job, sinceMs, ...item }, index) =>
      html`<tr data-job="${job}" ${beyondPage(index)}>
        ${itemCell(data, item)} ${jobs.length > 0 && html`<td>${job && jobName(job)}</td>`}
        <td class="why"><bdi>${oneLine(item.reason, 400)}</bdi></td>
        ${hasAges && html`<td class="figure">${sinceMs !== undefined && formatDuration(data.madeAtMs - sinceMs)}</td>`}
      </tr>`,
  );
  const headings = ['Item', jobs.length > 0 && 'Job', 'Why', hasAges && 'Waiting'].filter(
    (one) => one !== false,
  );
  return renderTable({
    total: items.length,
    ...table,
    headings,
    rows,
    filters: [{ key: 'job', label: 'Job', choices: jobs }],
  });
}
