/**
 * What secretlint's rules leave out. Every pattern runs in linear time: a repeat is either bounded, or ends the
 * match, or cannot start again inside itself.
 */

/** `certain`: its issuer's mark, or a private key. `possible`: a guess. `unlikely`: masked, but never reported. */
export type Confidence = 'certain' | 'possible' | 'unlikely';

export interface SecretShape {
  /** As it reads in a sentence: `GitHub token`. */
  kind: string;
  /** Global. The secret is the first group if there is one, and that group ends the match. */
  pattern: RegExp;
  confidence: Confidence;
  /** Tells a secret from a name or a placeholder in the same position. */
  accepts?: (value: string) => boolean;
}

export function hasLetterAndDigit(value: string): boolean {
  return /\d/.test(value) && /[a-z]/i.test(value);
}

const PRONOUNCEABLE = /^(?=.{3})(?:[^aeiouy\d]{0,3}[aeiouy]{1,3})+[^aeiouy\d]{0,3}$/i;

/** `parse`, `Base`, `64` and `Token` for `parseBase64Token`. */
function piecesOf(value: string): string[] {
  return value.slice(0, 200).match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
}

function isWord(piece: string): boolean {
  return piece.length < 16 && PRONOUNCEABLE.test(piece);
}

/** A name is made mostly of words, and a random value is not. In doubt it is a name, so this can decide a report. */
function looksRandom(value: string): boolean {
  const pieces = piecesOf(value);
  const words = pieces.filter(isWord);
  const isMixed = hasLetterAndDigit(value)
    ? pieces.length > 2
    : pieces.length > 4 && /[a-z][A-Z]/.test(value);
  // Random letters make a few words by chance. Each number among them makes a name less likely.
  const numbers = pieces.filter((piece) => /\d/.test(piece)).length;
  return isMixed && words.join('').length / pieces.join('').length < Math.min(0.65 + 0.08 * numbers, 0.85);
}

/** From 0 to 1. Random letters of both cases seldom stay in one for long, so there a long piece is a word too. */
function shareOfWords(value: string): number {
  const pieces = piecesOf(value);
  const isCamelCase = /[a-z][A-Z]/.test(value);
  const words = pieces.filter(
    (piece) => isWord(piece) || /pass|pwd/i.test(piece) || (isCamelCase && /[a-z]{6}/.test(piece)),
  );
  return pieces.length === 0 ? 1 : words.join('').length / pieces.join('').length;
}

// `idJwt`, `db_pw`, `cfg.pw` and `getPW(` hold few words, so their syntax has to tell.
const COMPOUND_NAME = /^[a-z]{2,}(?:[A-Z][a-z]{2,}|_[a-z]+)+\W*$/;
const MEMBER_OR_CALL =
  /^\W{0,2}(?:[a-z_]+(?:\??\.|->|::)[A-Za-z_]{2,}\d?(?:[.([,;)]|$)|[a-z_]{3,}[A-Za-z]*[([])/;

/** A name, an expression, a placeholder or a word of prose. In doubt it is none, so this decides masking. */
function isReadable(value: string): boolean {
  // No name or expression holds these signs between letters.
  if (/[a-z\d][!@#%^&*~]+[a-z\d]/i.test(value)) return false;
  if (COMPOUND_NAME.test(value) || MEMBER_OR_CALL.test(value)) return true;
  const isBare = /^[a-z\d]+\W*$/i.test(value);
  return shareOfWords(value) >= (isBare ? 0.8 : 0.6);
}

/** An address, a path, a file's name, base64 such as an integrity value, or a compiler's symbol. */
const PATH_OR_DATA = /[/#+=]|\\[^_]|\.[a-z][a-z\d]{0,4}$|^_+[ZR]/;
/** Long hexadecimal is a hash when it stands alone, in a version or under such a name. `key-…` is a token. */
const HASH = /^(?:0x)?[\da-f._-]+$|^v?\d+\.\d|(?:sha\d*|md5|hash|commit)[._-]/i;
/** An id, a short hash, or a part of a UUID. */
const SHORT_HEX = /^(?:0x|g)?[\da-f]{0,31}$/i;

/** A token of any issuer, with or without a prefix. */
function isRandomRun(run: string): boolean {
  if (PATH_OR_DATA.test(run) || HASH.test(run)) return false;
  const parts = (run.match(/[A-Za-z\d]{9,}/g) ?? []).filter(
    (part) => !SHORT_HEX.test(part) && looksRandom(part),
  );
  // One odd part does not make a long name random, but no name has three numbers in one part.
  return parts.some((part) => part.split(/\d+/).length > 3) || (parts.length > 0 && shareOfWords(run) < 0.6);
}

function isNotPlaceholder(value: string): boolean {
  return !/^(?:[$<{[*]|%[s(]|#\{|(?:pass(?:word)?|pwd|secret|token|x+)$)/i.test(value);
}

/** `name = "`, `"name": "`, `name => '`, `name: string = "` and `<name>`. */
const ASSIGNED = String.raw`\\?["'\]]{0,2}(?:: ?(?:str|string) ?=|[ \t]{0,20}(?::=|=>|[:=>]))[ \t]{0,20}\\?["'\x60]?`;

/** Between a label and its value: an assignment, `**Label:** `, a prompt's `Label [default]: `, or a form's heading. */
const LABELLED = String.raw`(?:\*{0,2}(?: \[[^\]\n]{0,40}\])?(?::\*\* {1,5}\x60?|${ASSIGNED})|(?<=#[\w ]{1,60})\s{1,8}(?:\x60{3}\w{0,10}\s{1,2}|\x60)?)`;
/** Up to a space, a closing quote or tag, or the next pair of a query or a connection string. */
const VALUE = String.raw`(?!["'\x60])(?:(?![\\,]?["'\x60](?!\w)|,["']|</|[,;&][a-z_]{3,30}=)\S){8,200}`;

const ISSUED: Record<string, RegExp> = {
  'GitHub token': /gh[pousr]_(?:\d{1,20}_[\w.-]{20,}[\w-]|[A-Za-z\d]{36,})|github_pat_\w{40,}/g,
  'Google API key': /AIza[\w-]{35}/g,
  'Google OAuth credential': /ya29\.[\w.-]{30,}[\w-]|GOCSPX-[\w-]{28,}/g,
  'Stripe key': /[sr]k_live_[A-Za-z\d]{20,}|whsec_[A-Za-z\d+/]{32,}/g,
  'AWS access key': /(?<![A-Z\d])(?:AKIA|ASIA)[A-Z\d]{16}(?![A-Za-z\d])/g,
  'AWS secret key': new RegExp(String.raw`secret_?access_?key${ASSIGNED}([A-Za-z\d/+]{40})(?![\w/+])`, 'gi'),
  'Azure key': /(?:Account|SharedAccess)Key=([A-Za-z\d+/]{43,86}=+)|[\w~.]{3}\dQ~[\w~.-]{31,34}/g,
  'Slack token': /(?:xox[abeprs]|xapp)-\d[A-Za-z\d-]{15,}/g,
  'npm token': /npm_[A-Za-z\d]{36,}|_authToken=([\w+/=.-]{16,})/g,
  'SendGrid key': /SG\.[\w-]{22}\.[\w-]{43}/g,
  'Telegram bot token': /(?<!\d)\d{8,10}:AA[\w-]{33}/g,
};
/** Each is followed by a random part of 20 characters or more. */
const PREFIXES = {
  'GitLab token': 'gl(?:pat|dt|rt|ptt)-',
  'PyPI token': 'pypi-AgE',
  'Hugging Face token': 'hf_',
  'model API key': 'sk-(?:proj|ant|or|svcacct|admin)-|(?:sk|xai|pplx)-(?=[A-Za-z\\d]{32})',
  'access token':
    'do[opr]_v1_|dp\\.(?:pt|st|sa|ct)\\.|sntry[su]_|sb_secret_|sbp_|tskey-|pscale_(?:tkn|pw)_|rubygems_|PMAK-|ATATT3|HRKU-|AGE-SECRET-KEY-1|sk\\.eyJ',
};

export const PRIVATE_KEY = 'private key';
export const URL_PASSWORD = 'password in a URL';

/** Where two match at the same place, the earlier one names the secret. */
export const SECRET_SHAPES: readonly SecretShape[] = [
  {
    kind: PRIVATE_KEY,
    // Follows the encoded lines, not the END line: a key may be cut short, and code may only name the header.
    pattern:
      /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----([^]{0,160}?[A-Za-z\d+/=]{40,}(?:[^]{1,40}?[A-Za-z\d+/=]{40,}){0,400}(?:[^]{0,80}?(?=-----END))?)/g,
    confidence: 'certain',
  },
  ...Object.entries(ISSUED).map(([kind, pattern]): SecretShape => ({ kind, pattern, confidence: 'certain' })),
  ...Object.entries(PREFIXES).map(([kind, prefix]): SecretShape => ({
    kind,
    pattern: new RegExp(String.raw`\b(?:${prefix})[\w.+/-]{19,}[\w-]`, 'g'),
    confidence: 'certain',
    accepts: (value) => (value.match(/[A-Za-z\d]{10,}/g) ?? []).some(looksRandom),
  })),
  {
    kind: 'chat webhook',
    pattern:
      /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]{30,})/g,
    confidence: 'certain',
    accepts: hasLetterAndDigit,
  },
  {
    kind: 'JSON web token',
    pattern: /\beyJ(?<!-eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
    confidence: 'possible',
  },
  {
    kind: URL_PASSWORD,
    pattern: /:\/\/[^\s:/@]{0,200}:([^\s/"'`]{1,300})(?=@[\w[])/g,
    confidence: 'possible',
    accepts: isNotPlaceholder,
  },
  {
    kind: 'authorization header',
    pattern:
      /(?:\bbearer|authorization["']?[ \t]{0,5}[:=,][ \t]{0,5}["']?(?:basic|token|bot))[ \t]{1,5}([\w.~+/-]{12,}=*)/gi,
    confidence: 'possible',
    accepts: (value) => hasLetterAndDigit(value) || value.endsWith('='),
  },
  {
    kind: 'cookie',
    pattern: new RegExp(
      String.raw`cookie${ASSIGNED}[\w.-]{1,60}=([^\s"'\x60;]+(?:; ?[\w.-]{1,60}=[^\s"'\x60;]*){0,100})`,
      'gi',
    ),
    confidence: 'possible',
    accepts: (value) => (value.match(/[\w%+/-]{12,}/g) ?? []).some(looksRandom),
  },
  {
    kind: 'password',
    pattern: /passw(?:or)?d(?:["']?[ \t]{0,5}[:=][ \t]{0,5}["']|=)([^\s"'`(),;]{6,200})/gi,
    confidence: 'possible',
    accepts: (value) => hasLetterAndDigit(value) && isNotPlaceholder(value) && !/passw|\[/i.test(value),
  },
  {
    kind: 'password',
    pattern: new RegExp(
      String.raw`(?:(?:passw(?:or)?d|passphrase|[_.-]pass|pwd)${ASSIGNED}|--password |\s(?:-u|--user) ["']?[\w.@-]{1,60}:)([^\s"'\x60(),;<\\]{8,200})`,
      'gi',
    ),
    confidence: 'possible',
    accepts: (value) =>
      looksRandom(value) &&
      isNotPlaceholder(value) &&
      !/^[\w.]+\[|^[~.]?\/|^[a-z]\w*\.[a-z_.]+\d?$/i.test(value),
  },
  {
    kind: 'assigned secret',
    pattern: new RegExp(
      String.raw`(?:(?:secret|token|credentials?|["_]auth|(?:api|access|account|private|secret|signing|encryption|master|subscription)[_-]?key(?:_base)?|[?&](?:sig|key))${ASSIGNED}|--(?:token|secret|api-key) )([\w+/=%~-]{16,}(?:\.[\w-]{6,}){0,3})`,
      'gi',
    ),
    confidence: 'possible',
    accepts: looksRandom,
  },
  {
    kind: 'assigned secret',
    pattern: new RegExp(String.raw`_(?:KEY|PAT)${ASSIGNED}([\w+/=-]{20,}(?:\.[\w-]{6,}){0,3})`, 'g'),
    confidence: 'possible',
    accepts: looksRandom,
  },
  {
    // Most issuers follow one convention, so this also finds those that no list names. Ids of objects are shorter.
    kind: 'token',
    pattern: new RegExp(
      String.raw`\b(?<![/.+-])(?!sha\d)(?:[a-z][a-z\d]{1,9}[_-]){1,3}(?=[a-z\d]{0,40}[A-Z])[A-Za-z\d]{32,}(?![+/=])[\w-]*|[sr]k_test_[A-Za-z\d]{20,}`,
      'g',
    ),
    confidence: 'possible',
    accepts: (value) => looksRandom(value.slice(-32)) && /\d/.test(value),
  },
  {
    // A search result or a range of lines can show a key's body without its header.
    kind: 'line of a key',
    pattern: /(?<![A-Za-z\d+/])[A-Za-z\d+/]{64,70}(?=["'\r\n]|$)/g,
    confidence: 'unlikely',
    accepts: (value) => /[G-Z]/.test(value) && /[g-z]/.test(value) && looksRandom(value),
  },
  // The two widest shapes only mask: a value hidden in error costs little, and a false report costs trust.
  {
    kind: 'labelled value',
    pattern: new RegExp(
      String.raw`(?:passw(?:or)?d|passphrase|[_.-]pass|pwd|secret|token|(?:api|access|secret)[ _-]?key)${LABELLED}(${VALUE})`,
      'gi',
    ),
    confidence: 'unlikely',
    accepts: (value) => !isReadable(value),
  },
  {
    kind: 'random run',
    pattern: /\b\w[\w.+/#\\-]{22,}[\w-]=?/g,
    confidence: 'unlikely',
    accepts: isRandomRun,
  },
];
