/** Every row is in the page. The script only hides those that a filter or the page size leaves out. */
import { formatCount, formatDollars, formatDuration, formatItem, formatTime, oneLine } from '../format.ts';
import type { ListedItem } from '../listings.ts';
import { jobName } from './charts.ts';
import { KINDS } from '../inbox/wording.ts';
import type { Details, ReportData, ReportRun } from './data.ts';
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
  note: Content;
  empty: string;
  headings: string[];
  rows: Markup[];
  total: number;
  filters?: Filter[];
}

function renderFilter({ key, label, choices }: Filter): Markup {
  const options = [...new Set(choices)].map((choice) => html`<option>${choice}</option>`);
  return html`<label
    >${label}<select data-key="${key}" autocomplete="off">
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

function rowAttributes(item: { repository: string; number: number }, index: number): Markup {
  return html`data-repository="${item.repository}"
  data-item="${formatItem(item)}"${index >= PAGE_ROWS && html` hidden`}`;
}

function renderDetails({ reasons, texts }: Details): Content {
  return [
    reasons.map(({ title, lines }) => [
      html`<h3>${title}</h3>`,
      lines.map(({ path, text }) => html`<p>${path && html`<code>${path}</code> `}<bdi>${text}</bdi></p>`),
    ]),
    texts.map(
      ({ title, body }) =>
        html`<h3>${title}</h3>
          <blockquote>${body}</blockquote>`,
    ),
  ];
}

/** A line that opens, if there is more to it. */
function openable(line: string, details: Details | undefined): Markup {
  if (!details?.reasons.length && !details?.texts.length) return html`<bdi>${line}</bdi>`;
  return html`<details>
    <summary><bdi>${line}</bdi></summary>
    <div>${renderDetails(details)}</div>
  </details>`;
}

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
    ${rowAttributes(run, index)}
  >
    ${itemCell(data, run)}
    <td>${jobName(job)}</td>
    <td><span class="tag">${verdict}</span>${run.isShadow && html` <span class="tag">shadow</span>`}</td>
    <td class="why">${openable(summary, run.details)}${notes}</td>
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
    empty: 'Nothing ran in this period. Widen it with --days or --since.',
    headings: ['Item', 'Job', 'Verdict', 'What happened', 'Cost', 'When (UTC)'],
    rows: runs.map((run, index) => decisionRow(data, run, index)),
    total: data.runs.length,
    filters: [
      { key: 'job', label: 'Job', choices: runs.map(({ job }) => job).sort() },
      { key: 'verdict', label: 'Verdict', choices: runs.map(({ verdict }) => verdict).sort() },
      { key: 'mark', label: 'Only', choices: runs.flatMap((run) => marksOf(run, data.replay !== undefined)) },
    ],
  });
}

export function inboxTable(data: ReportData, note: Content, empty: string): Markup {
  const { items } = data.inbox;
  const rows = items.slice(0, MAX_ROWS).map(
    (item, index) =>
      html`<tr data-kind="${KINDS[item.kind].heading}" ${rowAttributes(item, index)}>
        ${itemCell(data, item)}
        <td><span class="tag ${item.kind}">${item.kind}</span></td>
        <td class="why">
          ${openable(oneLine(item.reason, 400), item.details)}<small>To do: ${item.action}</small>
        </td>
        <td class="figure">${formatDuration(data.madeAtMs - item.sinceMs)}</td>
      </tr>`,
  );
  return renderTable({
    id: 'inbox',
    title: 'Inbox',
    note,
    empty,
    headings: ['Item', 'Kind', 'Why', 'Waiting'],
    rows,
    total: items.length,
    filters: [{ key: 'kind', label: 'Kind', choices: items.map(({ kind }) => KINDS[kind].heading) }],
  });
}

export function wouldHaveClosedTable(data: ReportData, items: ListedItem[]): Markup {
  return renderTable({
    id: 'would-have-closed',
    title: 'Real reports that would have been closed',
    note: 'Maintainers took these seriously, and Repokeeper would not have.',
    empty: 'None.',
    headings: ['Item', 'Why'],
    rows: items.slice(0, MAX_ROWS).map(
      (item, index) =>
        html`<tr ${rowAttributes(item, index)}>
          ${itemCell(data, item)}
          <td class="why"><bdi>${oneLine(item.reason, 400)}</bdi></td>
        </tr>`,
    ),
    total: items.length,
  });
}
