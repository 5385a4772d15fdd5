import type { ReactNode } from 'react';
import { Code } from '@/components/ui/code';
import { Detail, DetailList, Disclosure } from '@/components/ui/details';
import { formatBytes, formatCountOf, formatDuration } from '@/lib/model/format';
import type { InitialSync, Settings } from '@/lib/model/pipelines/settings';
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

function Rate({ value }: { value: number | null }): ReactNode {
  return value ?? <span className="text-faint">Not set</span>;
}

/** Goes inside a Card. */
export function SettingsList({ settings }: { settings: Settings }): ReactNode {
  return (
    <DetailList>
      <Detail label="Initial sync">
        <InitialSyncValue selection={settings.initialSync} />
      </Detail>
      <Detail label="Batch wait time">
        {settings.batchWaitMs === 0 ? 'As soon as the destination is free' : formatDuration(settings.batchWaitMs)}
      </Detail>
      <Detail label="Table sync workers">{settings.tableSyncWorkers}</Detail>
      <Detail label="Initial sync connections per table">{settings.copyConnectionsPerTable}</Detail>
      <Detail label="Invalidated slot behavior">
        {settings.invalidatedSlotBehavior === 'block' ? 'Block startup' : 'Recreate slot'}
      </Detail>
      <Detail label="On schema change">
        {settings.onSchemaChange === 'recopy' ? 'Copy again when needed' : 'Stop that table with an error'}
      </Detail>
      <Detail label="Largest automatic copy">{formatBytes(settings.maxAutomaticCopyBytes)}</Detail>
      <Detail label="WAL kept for a failing or paused table">{formatBytes(settings.maxTableWalBytes)}</Detail>
      <Detail label="Give up after">
        {formatCountOf(settings.giveUpAfterAttempts, 'attempt')} and {formatDuration(settings.giveUpAfterMs)}
      </Detail>
      <Detail label="Cost per GB copied">
        <Rate value={settings.costPerGbCopied} />
      </Detail>
      <Detail label="Cost per GB streamed">
        <Rate value={settings.costPerGbStreamed} />
      </Detail>
    </DetailList>
  );
}
