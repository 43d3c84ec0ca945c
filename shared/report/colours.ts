import { reportedJobs } from './data.ts';

const PALETTE = [
  'light-dark(#3572e3, #5b92f7)',
  'light-dark(#e59b1c, #edb04a)',
  'light-dark(#14a085, #2fbf9f)',
  'light-dark(#a568d9, #b98aea)',
  'light-dark(#8b95a5, #778294)',
  'light-dark(#d1608f, #e484ad)',
];
/** Steps of this many degrees keep any number of hues apart. */
const GOLDEN_ANGLE = 137.5;

/** CSS that gives each job a colour of its own, by its place in the report. */
export function jobColours(): string {
  return reportedJobs()
    .map((job, place) => `.${job} { --job: ${PALETTE[place] ?? `hsl(${place * GOLDEN_ANGLE} 55% 50%)`}; }\n`)
    .join('');
}
