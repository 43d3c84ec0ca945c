/** The check's answer that every finding holds. It is asked about 25 at most. */
export const CONFIRMS_ALL = { revised: Array.from({ length: 25 }, (_, index) => ({ id: index + 1 })) };
