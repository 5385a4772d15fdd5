import { Fragment, type ReactNode } from 'react';
import { Code } from '@/components/ui/code';
import { Detail, DetailList, Disclosure } from '@/components/ui/details';
import { formatCountOf } from '@/lib/model/format';
import {
  isReportingKey,
  SETTING_KEYS,
  SETTINGS,
  type InitialSync,
  type SettingKey,
  type Settings,
} from '@/lib/model/pipelines/settings';
import { tableLabel } from '@/lib/model/tables/table-name';

function InitialSyncValue({ selection }: { selection: InitialSync }): ReactNode {
  if (!('tables' in selection)) return selection.mode === 'all' ? 'All tables' : 'None';
  const count = formatCountOf(selection.tables.length, 'table');
  return (
    <Disclosure summary={selection.mode === 'only' ? `Only ${count}` : `All except ${count}`}>
      <Code className="whitespace-pre-line">{selection.tables.map(tableLabel).join('\n')}</Code>
    </Disclosure>
  );
}

function SettingValue({ setting, value }: { setting: SettingKey; value: Settings[SettingKey] }): ReactNode {
  const { field } = SETTINGS[setting];
  if (value === null)
    return <span className="text-faint">{('whenEmpty' in field && field.whenEmpty) || 'Not set'}</span>;
  if (typeof value === 'object') return <InitialSyncValue selection={value} />;
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (field.kind === 'name') return <Code>{value}</Code>;
  if (field.kind === 'choice') return (field.options as Record<string, string>)[value];
  if (field.kind !== 'number') return value;
  return typeof value === 'string' ? field.words?.[value] : (field.format?.(value) ?? value);
}

interface SettingsListProps {
  settings: Settings;
  /** Otherwise the settings that apply only to one are left out. */
  isReportingCopy: boolean;
}

/** Goes inside a Card. Settings that share a label share a row, as in "10 attempts and 4 h". */
export function SettingsList({ settings, isReportingCopy }: SettingsListProps): ReactNode {
  const keys = SETTING_KEYS.filter((key) => isReportingCopy || !isReportingKey(key));
  return (
    <DetailList>
      {[...new Set(keys.map((key) => SETTINGS[key].label))].map((label) => (
        <Detail key={label} label={label}>
          {SETTING_KEYS.filter((key) => SETTINGS[key].label === label).map((key, at) => (
            <Fragment key={key}>
              {at > 0 && ' and '}
              <SettingValue setting={key} value={settings[key]} />
            </Fragment>
          ))}
        </Detail>
      ))}
    </DetailList>
  );
}
