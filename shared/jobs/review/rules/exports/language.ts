import type { Checkout } from '../../../../code/checkout.ts';
import type { ChangedFile } from '../../change-set.ts';

/** A name that a module gave to others before the change, and does not give after it. */
export interface LostExport {
  file: ChangedFile;
  /** Where the module was, which a rename has left empty. */
  modulePath: string;
  name: string;
}

export interface BrokenUse {
  lost: LostExport;
  path: string;
  line: number;
}

/** One language's module system. Whatever it cannot prove, it leaves out: these findings block. */
export interface ModuleSystem {
  extensions: readonly string[];
  lostNames(
    change: Omit<LostExport, 'name'> & { before: string; after: string },
    head: Checkout,
  ): Promise<string[]>;
  /** The uses in one file of the head that resolve to a lost export. */
  brokenUses(path: string, text: string, lost: LostExport[], head: Checkout): Promise<BrokenUse[]>;
}
