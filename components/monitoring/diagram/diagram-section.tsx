import { ChevronsDownUp, ChevronsUpDown } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { Card } from '@/components/ui/card';
import { cn } from '@/components/ui/class-names';
import { IconTile } from '@/components/ui/icon-tile';
import { useFirstPaint } from '@/components/ui/use-hydrated';
import type { SourceReplication } from '@/lib/model/monitoring/api';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { chooseFeeds, feedsOf, tallyStates, type Feed } from './feeds';
import { Branch, FeedBranch, NODE, NodeText, SourceNode } from './nodes';

const FEEDS_AT_FIRST = 6;
const SOURCES_IN_FIRST_PAINT = 2;

/** Links in a nested list, with lines between them: so it wraps, takes the keyboard and is in the first paint. */
function SourceTree({ source, feeds }: { source: SourceReplication; feeds: Feed[] }): ReactNode {
  const [showAll, setShowAll] = useState(false);
  const isLong = feeds.length > FEEDS_AT_FIRST + 1;
  const shown = isLong && !showAll ? chooseFeeds(feeds, FEEDS_AT_FIRST) : feeds;
  const hidden = feeds.filter((feed) => !shown.includes(feed));
  return (
    <li className="flex p-4 @max-2xl:flex-col @2xl:px-6">
      <div
        className={cn(
          'flex @max-2xl:*:shrink @max-2xl:*:grow @2xl:items-center',
          showAll ? '@2xl:self-start' : '@2xl:self-center',
        )}
      >
        <SourceNode source={source} />
        <span aria-hidden className="border-faint/50 w-6 border-t @max-2xl:hidden @4xl:w-12" />
      </div>
      <ul
        aria-label={`Fed by ${source.sourceName}`}
        className="min-w-0 flex-1 self-center @max-2xl:w-full @max-2xl:pl-4"
      >
        {shown.map((feed) => (
          <FeedBranch key={feed.href} feed={feed} />
        ))}
        {isLong && (
          <Branch>
            <button
              type="button"
              aria-expanded={showAll}
              className={cn(NODE, 'border-dashed')}
              onClick={() => setShowAll(!showAll)}
            >
              <IconTile size="sm">{showAll ? <ChevronsDownUp /> : <ChevronsUpDown />}</IconTile>
              <NodeText
                name={showAll ? 'Show fewer' : `Show ${hidden.length} more`}
                detail={tallyStates(showAll ? feeds : hidden)}
              />
            </button>
          </Branch>
        )}
        {feeds.length === 0 && (
          <Branch>
            <span className="text-faint bg-surface rounded-lg border border-dashed px-3 py-4.25">
              {source.reachable ? 'No pipeline or slot of its own' : 'Unknown until it can be read'}
            </span>
          </Branch>
        )}
      </ul>
    </li>
  );
}

export function DiagramSection({
  sources,
  pipelines,
}: {
  sources: SourceReplication[];
  pipelines: PipelineSummary[];
}): ReactNode {
  const shown = useFirstPaint(sources, SOURCES_IN_FIRST_PAINT);
  return (
    <Section title="Diagram" description="Each source and what it feeds, with state and lag.">
      <Card className="bg-sunken @container bg-[radial-gradient(var(--line)_1px,transparent_1px)] bg-size-[16px_16px]">
        <ul className="divide-y">
          {shown.map((source) => (
            <SourceTree key={source.sourceId} source={source} feeds={feedsOf(source, pipelines)} />
          ))}
        </ul>
      </Card>
    </Section>
  );
}
