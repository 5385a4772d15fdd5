import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { Card } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import { Detail, DetailList } from '@/components/ui/details';
import type { PipelineSummary, PipelineTable } from '@/lib/model/pipelines/api';
import { definitionOf, nameAtDestination } from '@/lib/model/pipelines/destinations-api';
import { historyName, placedName } from '@/lib/model/rules/delivered-shape';
import { MASKS } from '@/lib/model/rules/rules';
import { bareName, tableLabel } from '@/lib/model/tables/table-name';
import { EditRuleButton } from './edit-rule-button';
import { HELD_LABEL, KEEP_LABELS, summariseRule, TREATMENTS } from './rule-labels';

function Columns({ label, names }: { label: string; names: string[] }): ReactNode {
  return (
    names.length > 0 && (
      <Detail label={label}>
        <Code>{names.join(', ')}</Code>
      </Detail>
    )
  );
}

/** A table's rule, on its page. */
export function RuleSection({ pipeline, table }: { pipeline: PipelineSummary; table: PipelineTable }): ReactNode {
  const { destination } = pipeline;
  const rule = table.rules && summariseRule(table.rules).length > 0 ? table.rules : undefined;
  const placed = { ...bareName(table), as: rule?.as ?? undefined };
  return (
    <Section
      title="Rule"
      description={rule ? 'How it differs from the source, on purpose.' : 'None, so it arrives as it is published.'}
      actions={
        <EditRuleButton {...{ pipeline, table }} icon={<Pencil />}>
          Edit rule
        </EditRuleButton>
      }
    >
      {rule && (
        <Card>
          <DetailList>
            <Detail label="Name at the destination">
              <Code>{tableLabel(nameAtDestination(destination, placedName(placed)))}</Code>
            </Detail>
            {!definitionOf(destination).keepsNoRows && (
              <Detail label="Keeps">
                {KEEP_LABELS[rule.keep].label}
                {rule.keep === 'history' && (
                  <>
                    , in <Code>{tableLabel(nameAtDestination(destination, historyName(placed)))}</Code>
                  </>
                )}
              </Detail>
            )}
            {MASKS.map((mask) => (
              <Columns
                key={mask}
                label={TREATMENTS[mask].label}
                names={Object.keys(rule.masks).filter((name) => rule.masks[name] === mask)}
              />
            ))}
            <Columns label={TREATMENTS.text.label} names={rule.asText} />
            <Columns label={HELD_LABEL} names={rule.heldColumns} />
          </DetailList>
        </Card>
      )}
    </Section>
  );
}
