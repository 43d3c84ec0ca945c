/** Servers differ in the optional fields they take. Once a request passes without one, it is left out from then on. */
import { HttpFailure, unwrapped } from './http.ts';
import { isAboutContent } from './provider-errors.ts';

/** `wording` says, for each field, how a refusal names it. Refusals are remembered for each model. */
export function adaptingToRefusals<Field extends string>(wording: Record<Field, RegExp>) {
  const refusedByModel = new Map<string, Set<Field>>();

  return async function sendAdapted<Body, Reply>(
    model: string,
    build: (refused: ReadonlySet<Field>) => Body,
    send: (body: Body) => Promise<Reply>,
  ): Promise<Reply> {
    const refused = new Set(refusedByModel.get(model));
    for (;;) {
      const body = build(refused);
      try {
        const reply = await send(body);
        refusedByModel.set(model, new Set([...(refusedByModel.get(model) ?? []), ...refused]));
        return reply;
      } catch (thrown) {
        const error = unwrapped(thrown);
        if (!(error instanceof HttpFailure) || ![400, 422].includes(error.status) || isAboutContent(error))
          throw thrown;
        const named = (Object.keys(wording) as Field[]).find(
          (field) =>
            wording[field].test(error.body) &&
            JSON.stringify(build(new Set([...refused, field]))) !== JSON.stringify(body),
        );
        if (!named) throw thrown;
        refused.add(named);
      }
    }
  };
}
