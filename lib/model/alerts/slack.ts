import { tableLabel } from '../tables/table-name';
import type { Alert } from './api';
import { subjectLines, verdict } from './wording';

const ENTITIES: Record<string, string | undefined> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
/** Slack refuses a whole message for one block that is too long. */
const LIMITS = { header: 150, section: 3000, context: 2000 };

/** Slack reads `<…>` as a link or a mention. Escaped piece by piece, so that a cut never splits an entity. */
function escaped(text: string, limit: number): string {
  let result = '';
  for (const char of text) {
    const piece = ENTITIES[char] ?? char;
    if (result.length + piece.length >= limit) return `${result}…`;
    result += piece;
  }
  return result;
}

function plain(text: string, limit: number): object {
  return { type: 'plain_text', text: escaped(text, limit), emoji: false };
}

function link(url: string, label: string): object {
  const target = escaped(url, LIMITS.context).replaceAll('|', '%7C');
  return { type: 'mrkdwn', text: `<${target}|${label}>` };
}

/** Names come from users and databases, so only links are ever given to Slack as markup. */
export function slackMessage(alert: Alert): object {
  const { title, message, nextStep, url, incidentUrl, tables = [] } = alert;
  const { mark, word } = verdict(alert);
  const heading = `${mark} ${word}: ${title}`;
  const subject = subjectLines(alert).join(' · ');
  const links = [
    link(url, 'Open in Tailrace'),
    ...(incidentUrl ? [link(incidentUrl, 'Open incident')] : []),
    ...tables.flatMap((table) => [plain(tableLabel(table), LIMITS.context), link(table.url, 'Open table')]),
  ];
  return {
    // What a notification shows, and all that some Slack-compatible services read.
    text: escaped([heading, subject, message, url].filter(Boolean).join('\n'), LIMITS.section),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      { type: 'header', text: plain(heading, LIMITS.header) },
      { type: 'section', text: plain(nextStep ? `${message}\n\nNext step: ${nextStep}` : message, LIMITS.section) },
      { type: 'context', elements: [...(subject ? [plain(subject, LIMITS.context)] : []), ...links] },
    ],
  };
}
