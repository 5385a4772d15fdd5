'use client';

import { useState, type ReactNode } from 'react';
import { findingKey, FindingNotice } from '@/components/notices/finding-notice';
import { LeftoverNotice } from '@/components/notices/leftover-notice';
import { editSourcePath, pipelinePath } from '@/components/pipeline/paths';
import { Button, ButtonLink } from '@/components/ui/button';
import type { Attention, Finding, PipelineSummary } from '@/lib/model/api/pipeline';
import type { Source } from '@/lib/model/api/source';
import { formatCountOf } from '@/lib/model/format';

/** One outage can raise a finding for every pipeline, which would push the list itself off the screen. */
const FINDINGS_AT_FIRST = 3;

function FindingLink({ finding: { code, pipelineId, sourceId } }: { finding: Finding }): ReactNode {
  if (!pipelineId && code !== 'source_unreachable') return null;
  return (
    <ButtonLink size="sm" href={pipelineId ? pipelinePath(pipelineId) : editSourcePath(sourceId)}>
      {pipelineId ? 'Open pipeline' : 'Edit source'}
    </ButtonLink>
  );
}

export function AttentionNotices(props: {
  attention: Attention;
  pipelines: PipelineSummary[];
  sources: Source[];
}): ReactNode {
  const { findings, leftovers } = props.attention;
  const [showAll, setShowAll] = useState(false);
  const names = new Map([...props.pipelines, ...props.sources].map(({ id, name }) => [id, name]));
  return (
    <>
      {(showAll ? findings : findings.slice(0, FINDINGS_AT_FIRST)).map((finding) => (
        <FindingNotice
          key={findingKey(finding)}
          finding={finding}
          subject={names.get(finding.pipelineId ?? finding.sourceId)}
          action={<FindingLink finding={finding} />}
        />
      ))}
      {findings.length > FINDINGS_AT_FIRST && (
        <Button size="sm" className="self-start" onClick={() => setShowAll(!showAll)}>
          {showAll ? 'Show fewer' : `Show ${formatCountOf(findings.length - FINDINGS_AT_FIRST, 'more finding')}`}
        </Button>
      )}
      {leftovers.map((leftover) => (
        <LeftoverNotice key={leftover.pipelineId} leftover={leftover} />
      ))}
    </>
  );
}
