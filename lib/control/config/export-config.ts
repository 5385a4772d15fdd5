import { createHash } from 'node:crypto';
import { Scalar, stringify } from 'yaml';
import { JSON_SCHEMA_PATH } from '@/lib/model/config/json-schema';
import { isSameName, type ItemKind } from '@/lib/model/config/plan';
import { escapeVariables } from '@/lib/model/config/variables';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import { isSameRules } from '@/lib/model/rules/compare-rules';
import type { Rules } from '@/lib/model/rules/rules';
import { selectRules } from '@/lib/store/rules/rules';
import { unsealConnection, unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { Store } from '@/lib/store/store';
import { findSchedule } from '@/lib/store/verification/schedules';
import { currentThresholds } from '../alerts/alert-settings';
import { openChannel } from '../alerts/manage-channels';
import { conflict } from '../control-error';
import { describeChannel, describePipeline, describeSchedule, describeSource, type Hide } from './describe-items';
import { describeNamesakes, readInstallation } from './read-installation';

/**
 * It depends on nothing but its own item, so adding or deleting another never gives it a new meaning. Since "a b" and
 * "a-b" would both be A_B, a name with anything but ASCII letters, digits and single spaces also gets part of its hash.
 */
export function variableName(kind: ItemKind, name: string, field: string): string {
  const words =
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .match(/[a-z\d]+/gi) ?? [];
  const hash = createHash('sha256').update(name.toLowerCase()).digest('hex').slice(0, 6);
  const parts = [kind, ...words, ...(words.join(' ') === name ? [] : ['', hash]), field.replace(/[A-Z]/g, '_$&')];
  return parts.join('_').toUpperCase();
}

/** A node is written as it is, where plain text has its `${` escaped. */
function asVariable(kind: ItemKind, name: string): Hide {
  return (_value, field) => new Scalar(`\${${variableName(kind, name, field)}}`);
}

function escaped(value: unknown): unknown {
  if (typeof value === 'string') return escapeVariables(value);
  if (Array.isArray(value)) return value.map(escaped);
  if (typeof value !== 'object' || value === null || value instanceof Scalar) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, escaped(field)]));
}

/** Tailrace may have made such a secret itself, and then nobody could put it in a variable. */
function withoutGenerated(destination: DestinationSettings): DestinationSettings {
  const { fields } = definitionOf(destination);
  const kept = Object.entries(destination).filter(([name]) => !fields[name]?.secret?.generate);
  return Object.fromEntries(kept) as DestinationSettings;
}

const unlessEmpty = (rules: Rules): Rules | undefined => (isSameRules(rules, {}) ? undefined : rules);

export async function exportConfig(store: Store, publicUrl: string): Promise<string> {
  const { sources, pipelines, channels } = await readInstallation(store);
  const namesake = channels.find((one) => channels.some((other) => other !== one && isSameName(other.name, one.name)));
  if (namesake) throw conflict('ambiguous_name', describeNamesakes(namesake.name));
  const config = {
    sources: sources.map((source) =>
      describeSource(source, unsealConnection(store, source), asVariable('source', source.name)),
    ),
    pipelines: await Promise.all(
      pipelines.map(async (pipeline) => ({
        name: pipeline.name,
        source: sources.find(({ id }) => id === pipeline.sourceId)?.name,
        // A new pipeline starts anyway. With `running: true`, each later apply would undo a stop made in an incident.
        ...(pipeline.wanted === 'stopped' && { running: false }),
        ...describePipeline(
          { ...pipeline, rules: unlessEmpty(await selectRules(store.db, pipeline.id)) },
          withoutGenerated(unsealDestination(store, pipeline)),
          asVariable('pipeline', pipeline.name),
        ),
        verificationSchedule: describeSchedule(await findSchedule(store.db, pipeline.id)),
      })),
    ),
    channels: channels.map((channel) => {
      // Tailrace makes this secret itself and shows it once, so few could put it in a variable.
      const { signingSecret, ...fields } = openChannel(store, channel);
      return describeChannel(fields, pipelines, asVariable('channel', channel.name));
    }),
    thresholds: await currentThresholds(store),
  };
  const text = stringify(escaped(config), { lineWidth: 0 }).replace(/\n(?=\w)/g, '\n\n');
  return `# yaml-language-server: $schema=${publicUrl}${JSON_SCHEMA_PATH}\n\n${text}`;
}
