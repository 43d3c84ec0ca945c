// Runs in the report. It shows and hides what is there, and never writes markup.
const ROWS_A_CLICK = 100;
const repositorySelect = document.querySelector('#repository');
const controls = [...document.querySelectorAll('input, select')];
const count = (number) => number.toLocaleString('en-US');

/** Times and costs are left out, or a search for a number would match them too. */
function searchedText(row) {
  const cells = [...row.cells].filter((cell) => cell.className !== 'figure');
  return cells.map((cell) => cell.textContent.toLowerCase()).join(' ');
}

/** `acme/gem#1`, `gem#1` and `#1` each name an item, and must not find #10 or a mention of it. */
function namesItem(word, row) {
  return `/${row.dataset.item.toLowerCase()}`.endsWith(word.startsWith('#') ? word : `/${word}`);
}

/** Gives the function that shows a number of the rows that pass the filters. */
function setUp(section, index) {
  const rows = [...section.querySelectorAll('tbody tr')];
  const search = section.querySelector('input');
  const selects = [...section.querySelectorAll('select')];
  const status = section.querySelector('[role=status]');
  const more = section.querySelector('button');
  const badge = section.querySelector('.count');
  const total = badge.textContent;
  const pageSize = Number(section.dataset.page);
  const texts = new Map();
  let shown = rows.slice(0, pageSize);

  function hasWord(row, word) {
    if (/^[\w./-]*#\d+$/.test(word)) return namesItem(word, row);
    if (!texts.has(row)) texts.set(row, searchedText(row));
    return texts.get(row).includes(word);
  }

  function show(limit = pageSize) {
    const repository = repositorySelect?.value;
    const own = repository ? rows.filter((row) => row.dataset.repository === repository) : rows;
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = selects.filter((select) => select.value);
    const matches = own.filter(
      (row) =>
        words.every((word) => hasWord(row, word)) &&
        chosen.every((select) => row.dataset[select.dataset.key].split('|').includes(select.value)),
    );
    for (const row of shown) row.hidden = true;
    shown = matches.slice(0, limit);
    for (const row of shown) row.hidden = false;
    more.hidden = shown.length === matches.length;
    badge.textContent = repository ? count(own.length) : total;
    status.textContent =
      matches.length === 0
        ? 'Nothing matches.'
        : `Showing ${count(shown.length)} of ${count(matches.length)}`;
    limits[index] = limit;
  }

  section.addEventListener('input', () => show());
  more.addEventListener('click', () => {
    const firstNew = shown.length;
    show(firstNew + ROWS_A_CLICK);
    remember();
    // The keyboard goes on where the new rows begin. The button may just have been hidden.
    shown[firstNew].querySelector('a').focus();
  });
  return show;
}

function showRepository() {
  for (const view of document.querySelectorAll('[data-view]'))
    view.hidden = view.dataset.view !== (repositorySelect?.value ?? '');
}

/** Kept with the history entry, so that Back from GitHub, or a reload, finds the page as it was left. */
function remember() {
  history.replaceState({ values: controls.map(({ value }) => value), limits }, '');
}

const saved = history.state?.values.length === controls.length ? history.state : undefined;
const limits = saved?.limits ?? [];
saved?.values.forEach((value, index) => (controls[index].value = value));

const tables = [...document.querySelectorAll('.list:has(table)')].map(setUp);
tables.forEach((show, index) => show(limits[index]));
showRepository();
repositorySelect?.addEventListener('input', () => {
  tables.forEach((show) => show());
  showRepository();
});
addEventListener('input', remember);
// A link to a section makes a new entry. Unlike `hashchange`, this event comes before the page can be left.
addEventListener('popstate', remember);
