import type { Environment, ModelSource } from '../../../shared/core/ports.ts';
import { HttpFailure } from '../../../shared/model/http.ts';
import { createModelSource } from '../../../shared/model/model.ts';
import { replyOrDeferral } from '../../../shared/model/provider-errors.ts';
import type { ModelRequest, Provider } from '../../../shared/model/provider.ts';
import { modelSettingsFrom } from '../../../shared/model/settings.ts';
import { ScriptPlayer, type Script, type ScriptedRequest } from './script.ts';

function seen(request: ModelRequest): Omit<ScriptedRequest, 'text'> {
  const { skill, system, messages, tools, answerSchema } = request;
  const [prompt = '', ...followUps] = messages.flatMap((message) => {
    if (message.role === 'model') return [];
    return message.role === 'user' ? message.text : message.results.map(({ text }) => text);
  });
  const last = messages.at(-1);
  return {
    skill,
    turn: messages.filter(({ role }) => role !== 'model').length,
    system,
    prompt,
    followUps,
    toolResults: last?.role === 'tool' ? last.results.map(({ text, isError }) => ({ text, isError })) : [],
    tools: tools.map(({ name }) => name),
    mustAnswer: tools.length === 0,
    fixedText: system + JSON.stringify(answerSchema ?? tools),
  };
}

export type ScriptedModel = ModelSource & ScriptPlayer;

/** The real tool loop and budget over a script. `env` holds the operator's prices and limits. */
export function scriptedModel(script: Script, env: Environment = {}): ScriptedModel {
  const player = new ScriptPlayer(script);
  const provider: Provider = {
    async generate(request, signal) {
      const { error, http, ...reply } = await player.play(seen(request), signal);
      if (error) throw error;
      if (!http) return reply;
      const body = `${http.message ?? 'Scripted failure'}${http.isDailyQuota ? ' (PerDay)' : ''}`;
      return replyOrDeferral(new HttpFailure(http.status, body, http.retryAfterSeconds?.toString()), request);
    },
  };
  return Object.assign(player, createModelSource(provider, modelSettingsFrom(env)));
}
