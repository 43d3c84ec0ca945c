/** Servers differ in the optional fields they take. One that is refused by name is left out from then on. */
import { HttpFailure, unwrapped } from './http.ts';
import { isOverflow } from './provider-errors.ts';

/** `wording` says, for each field, how a refusal names it. Refusals are remembered for each model. */
export function adaptingToRefusals<Field extends string>(wording: Record<Field, RegExp>) {
  const refusedByModel = new Map<string, Set<Field>>();

  return async function sendAdapted<Body, Reply>(
    model: string,
    build: (refused: ReadonlySet<Field>) => Body,
    send: (body: Body) => Promise<Reply>,
  ): Promise<Reply> {
    const refused = refusedByModel.get(model) ?? new Set();
    refusedByModel.set(model, refused);
    for (;;) {
      const known = [...refused];
      const body = build(refused);
      try {
        return await send(body);
      } catch (thrown) {
        const error = unwrapped(thrown);
        if (!(error instanceof HttpFailure) || ![400, 422].includes(error.status) || isOverflow(error))
          throw thrown;
        const named = (Object.keys(wording) as Field[]).find(
          (field) =>
            wording[field].test(error.body) &&
            JSON.stringify(build(new Set([...known, field]))) !== JSON.stringify(body),
        );
        if (!named) throw thrown;
        refused.add(named);
      }
    }
  };
}
