// What an edit changes, and whether that restarts the pipeline. The form foretells it by the rule that the server applies.
import { changedSettings, SETTINGS, type Settings } from './settings';

interface Editable {
  name: string;
  publication: string;
  settings: Settings;
}

export interface Edit extends Partial<Omit<Editable, 'settings'>> {
  settings?: Partial<Settings>;
  changesDestination: boolean;
  changesRules?: boolean;
  /** It agrees to replace a table for which there was no consent yet. */
  addsConsent: boolean;
  createsExtensions?: boolean;
}

export interface Change {
  label: string;
  /** It is part of what a process is started with. */
  needsRestart: boolean;
}

export function listChanges(before: Editable, edit: Edit): Change[] {
  const { name = before.name, publication = before.publication } = edit;
  return [
    name !== before.name && { label: 'Name', needsRestart: false },
    publication !== before.publication && { label: 'Publication', needsRestart: true },
    edit.changesDestination && { label: 'Destination', needsRestart: true },
    edit.changesRules === true && { label: 'Rules', needsRestart: true },
    ...changedSettings(before.settings, edit.settings).map((key) => ({
      label: SETTINGS[key].label,
      needsRestart: !SETTINGS[key].appliesWithoutRestart,
    })),
    edit.addsConsent && { label: 'Replace the existing tables', needsRestart: true },
    edit.createsExtensions === true && { label: 'Create the missing extensions', needsRestart: false },
  ].filter((change) => change !== false);
}

/** Two settings can share a label. */
export function listLabels(changes: Change[]): string {
  return [...new Set(changes.map(({ label }) => label))].join(', ');
}
