export type WeightRange = readonly [least: number, most: number];

export interface Signal {
  /** What it says of a file, when it speaks for the file. */
  reason?: string;
  /**
   * Its weight in choosing which files to read. These are set by hand, so that cross-validation of the fitted
   * weights is not flattered. A signal that needs the files read has none.
   */
  shortlistWeight?: number;
  /** The weights that fitting may give it. From zero up, unless stated. */
  range?: WeightRange;
}

// Signals with one reason are explained together.
const SHARES_WORDS = "has the issue's words";
const LIKE_COMMITS = 'changed by similar commits';

const atLeast = (least: number): WeightRange => [least, Infinity];
const exactly = (weight: number): WeightRange => [weight, weight];
const PENALTY: WeightRange = [-Infinity, 0];

/** Everything the ranking looks at. A file's score is the sum of these, each times its weight in weights.json. */
export const SIGNALS = {
  // Few issues have these, so fitting would let them fade; where they appear, a reader expects them to count.
  quotedError: { reason: 'holds a quoted error', shortlistWeight: 1.5, range: atLeast(1) },
  inTrace: { reason: 'named in a stack trace', shortlistWeight: 1, range: atLeast(0.5) },
  nearFailure: { reason: 'close to the point of failure', shortlistWeight: 0.8, range: atLeast(0.5) },
  mentioned: { reason: 'named in the issue', shortlistWeight: 0.8, range: atLeast(1) },
  linked: { reason: 'the issue links to its lines', shortlistWeight: 1.5 },
  quotedText: { reason: 'holds a phrase of the issue', shortlistWeight: 1.5 },

  issueWords: { reason: SHARES_WORDS, shortlistWeight: 2.5 },
  titleWords: { reason: SHARES_WORDS, shortlistWeight: 1.2 },
  titleInPath: { reason: 'its path matches the title', shortlistWeight: 0.4 },
  titleInDeclarations: { reason: 'declares names like the title', shortlistWeight: 0.6 },
  nameInIssue: { reason: 'its name is in the issue', shortlistWeight: 0.6 },
  nameInTitle: { reason: 'its name is in the title', shortlistWeight: 0.7 },
  declaresTitleName: { reason: 'declares a name in the title', shortlistWeight: 0.8 },
  declaresMember: { reason: 'declares a member that the issue uses', shortlistWeight: 0.8 },
  usesRareName: { reason: 'has a rare name from the issue', shortlistWeight: 1 },

  commitsLikeIssue: { reason: LIKE_COMMITS, shortlistWeight: 1.2 },
  commitsLikeTitle: { reason: LIKE_COMMITS, shortlistWeight: 1.2 },
  namedLikeTest: { reason: 'its test matches the issue', shortlistWeight: 0.4 },
  changedWithTest: { reason: 'changed with matching tests', shortlistWeight: 0.8 },

  recentlyChanged: { shortlistWeight: 0.4 },
  branching: { shortlistWeight: 1 },
  size: { shortlistWeight: -0.3, range: PENALTY },
  aside: { shortlistWeight: -2.5, range: PENALTY },
  generated: { shortlistWeight: -1, range: PENALTY },
  // The cases hold only fixes to source files, so they cannot say how likely any other kind is.
  test: { shortlistWeight: -7, range: exactly(-6) },
  notCode: { shortlistWeight: -5, range: exactly(-3) },

  bestPassage: { reason: 'one passage matches the issue closely' },
  calledByLeader: { reason: 'called from a likely file' },
  namedByLeader: { reason: 'imported or named by a likely file' },
  besideLeader: {},
  changedWithLeader: { reason: 'often changed with a likely file' },
} satisfies Record<string, Signal>;

export type SignalName = keyof typeof SIGNALS;
export const SIGNAL_NAMES = Object.keys(SIGNALS) as SignalName[];

/** Each signal's value for each file, by file number. */
export type SignalValues = Record<SignalName, Float64Array>;

export function signal(name: SignalName): Signal {
  return SIGNALS[name];
}
