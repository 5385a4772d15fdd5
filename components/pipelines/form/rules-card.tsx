'use client';

import { ArrowRight } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { useController, useWatch } from 'react-hook-form';
import { ReadFailure } from '@/components/notices/read-failure';
import { usePublications } from '@/components/publications/use-publications';
import { PagedList } from '@/components/rules/paged-list';
import { RuleDialog } from '@/components/rules/rule-dialog';
import { NEW_COLUMNS_LABELS, summariseRules } from '@/components/rules/rule-labels';
import { namingOf, type RuleTarget } from '@/components/rules/rule-target';
import { usePreview } from '@/components/rules/use-preview';
import { Button } from '@/components/ui/button';
import { CardBody } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import { ChoiceGroup, Field } from '@/components/ui/field';
import { Input, VERBATIM } from '@/components/ui/input';
import { Select } from '@/components/ui/select';
import { Skeleton } from '@/components/ui/skeleton';
import { formatCountOf } from '@/lib/model/format';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import type { Rules } from '@/lib/model/rules/rules';
import type { Check } from '@/lib/model/sources/api';
import { compareNames, isSameTable, type TableName } from '@/lib/model/tables/table-name';
import { CheckList } from './check-list';
import { tidyView } from './destination-values';
import { FoldingCard } from './folding-card';
import type { PipelineValues } from './pipeline-values';
import { tidyRules } from './rules-values';
import { countSuggestions, TableRuleList } from './table-rule-list';

const SCHEMAS_PER_PAGE = 4;

/** Where the card is open: at its list, or with a table's editor over it. Undefined while it is closed. */
export type RulesPlace = { table?: TableName; scrolls?: boolean } | undefined;

export function draftTarget(values: PipelineValues, pipelineId: string | undefined): RuleTarget {
  const { sourceId, publication, destinationType, rules } = values;
  const destination = namingOf(destinationType, tidyView(values));
  return { sourceId, publication, destination, pipelineId, rules: tidyRules(rules) };
}

/** Leads from a check to the rule that caused it. */
export function ruleAction(check: Check, goTo: (place: RulesPlace) => void): ReactNode {
  if (!check.code.startsWith('rule_') && check.code !== 'destination_name_collision') return null;
  const table = check.tables?.length === 1 ? check.tables[0] : undefined;
  return (
    <Button size="sm" onClick={() => goTo({ table, scrolls: true })}>
      {table ? 'Edit rule' : 'Edit rules'}
    </Button>
  );
}

function SchemaNames(props: { published: TableName[]; rules: Rules; onChange: (rules: Rules) => void }): ReactNode {
  const { published, rules, onChange } = props;
  const typed = new Map(Object.entries(rules.schemas ?? {}));
  const schemas = [...new Set([...published.map(({ schema }) => schema), ...typed.keys()])].sort(compareNames);
  return (
    <ChoiceGroup title="Schema names" description="Where each schema’s tables go at the destination.">
      <PagedList noun="schemas" items={schemas} nameOf={String} pageSize={SCHEMAS_PER_PAGE}>
        {(shown) => (
          <ul className="divide-y">
            {shown.map((schema) => (
              <li
                key={schema}
                className="grid grid-cols-[1fr_auto_1fr] items-center gap-3 py-1.5 pr-1.5 pl-3 sm:grid-cols-[1fr_auto_14.5rem]"
              >
                <Code>{schema}</Code>
                <ArrowRight aria-hidden className="text-faint size-3.5" />
                <Input
                  {...VERBATIM}
                  aria-label={`Name of the schema ${schema} at the destination`}
                  className="h-7 font-mono text-xs"
                  maxLength={63}
                  placeholder={schema}
                  value={typed.get(schema) ?? ''}
                  onChange={({ target }) =>
                    onChange({ ...rules, schemas: { ...rules.schemas, [schema]: target.value } })
                  }
                />
              </li>
            ))}
          </ul>
        )}
      </PagedList>
    </ChoiceGroup>
  );
}

interface RulesCardProps {
  /** Of the pipeline that is being edited. */
  pipelineId?: string;
  place: RulesPlace;
  onPlaceChange: (place: RulesPlace) => void;
}

export function RulesCard({ pipelineId, place, onPlaceChange }: RulesCardProps): ReactNode {
  const { value: rules, onChange } = useController<PipelineValues, 'rules'>({ name: 'rules' }).field;
  const values = useWatch<PipelineValues>() as PipelineValues;
  const { chosen } = usePublications();
  const target = draftTarget({ ...values, rules }, pipelineId);
  // A new pipeline's suggestions have to be seen with the card closed, since its first copy would deliver the values.
  const { query } = usePreview({ ...target, limit: 0 }, Boolean(chosen && (place ?? !pipelineId)));
  const preview = query.data;

  const top = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // The wizard goes to the top of a step that it has just come to, and this has to follow that.
    if (place?.scrolls) requestAnimationFrame(() => top.current?.scrollIntoView());
  }, [place]);

  const suggestionCount = preview && !pipelineId ? countSuggestions(preview) : 0;
  const offer = `Other names and masks${definitionOf(target.destination).keepsNoRows ? '' : ', deleted rows and history'}`;
  const description = [
    summariseRules(tidyRules(rules)) || `${offer}. With none, tables arrive as they are`,
    suggestionCount > 0 && `${formatCountOf(suggestionCount, 'column looks', 'columns look')} like personal data`,
  ];
  const published = (name: TableName | undefined): TableName | undefined =>
    name && chosen?.tables.find((table) => isSameTable(table, name));
  const edited = published(place?.table);
  return (
    <div ref={top}>
      <FoldingCard
        title="Rules"
        description={`${description.filter(Boolean).join('. ')}.`}
        open={place !== undefined}
        onOpenChange={(open) => onPlaceChange(open ? {} : undefined)}
      >
        {place && (
          <CardBody className="grid grid-cols-1 gap-5 border-t">
            {chosen ? (
              <>
                <ReadFailure query={query} />
                {query.isPending && <Skeleton className="h-40 rounded-lg" />}
                {preview && (
                  <TableRuleList
                    {...{ rules, preview, onChange }}
                    published={chosen.tables}
                    offersAllMasks={!pipelineId}
                    onEdit={(table) => onPlaceChange({ table })}
                  />
                )}
                <CheckList
                  checks={preview?.checks ?? []}
                  actionFor={(check) =>
                    check.tables?.length === 1 && published(check.tables[0]) && ruleAction(check, onPlaceChange)
                  }
                />
                <SchemaNames published={chosen.tables} {...{ rules, onChange }} />
              </>
            ) : (
              <p className="text-faint text-xs">
                The publication’s tables appear here once it is chosen and can be read.
              </p>
            )}
            <Field
              layout="row"
              label="New columns"
              description="What becomes of a column that is added on the source. A table with masks always holds it back."
            >
              <Select
                value={rules.newColumns ?? 'include'}
                onValueChange={(newColumns) => onChange({ ...rules, newColumns })}
                options={(['include', 'hold'] as const).map((value) => ({ value, label: NEW_COLUMNS_LABELS[value] }))}
              />
            </Field>
          </CardBody>
        )}
      </FoldingCard>
      {edited && (
        <RuleDialog
          target={target}
          table={edited}
          verb="Set rule"
          onClose={() => onPlaceChange({})}
          onDone={({ preview: { changedRules } }) => {
            onChange({ ...rules, tables: changedRules?.tables });
            onPlaceChange({});
          }}
        />
      )}
    </div>
  );
}
