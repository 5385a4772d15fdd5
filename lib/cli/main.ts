import { Command } from 'commander';
import { takeEnvironment, unknownVariables, type Environment } from '@/lib/host/environment';
import manifest from '@/package.json';
import { backup } from './commands/backup';
import { apply, exportConfig, plan } from './commands/config';
import { restore, type RestoreOptions } from './commands/restore';
import { rotateKey } from './commands/rotate-key';
import { runner } from './commands/runner';
import { sql } from './commands/sql';
import { start } from './commands/start';
import { status } from './commands/status';
import { uninstall } from './commands/uninstall';
import { upgradeStore } from './commands/upgrade-store';
import { web } from './commands/web';
import { runProcess, type Lifetime } from './lifetime';

function run(command: (environment: Environment, lifetime: Lifetime) => Promise<void>): Promise<never> {
  for (const name of unknownVariables(process.env)) console.error(`Ignoring ${name}: Tailrace has no such setting.`);
  return runProcess((lifetime) => command(takeEnvironment(), lifetime));
}

const VARIABLES_HELP = `
Environment:
  PORT, TAILRACE_HOST    where to listen (3000, 127.0.0.1)
  TAILRACE_PUBLIC_URL    the address used in links
  TAILRACE_DATA_DIR      where the private state store, secrets and sample live
  TAILRACE_DATABASE_URL  a Postgres database to use as the state store instead
  TAILRACE_TOKEN         the first admin token (generated if unset)
  TAILRACE_SECRET_KEY    encrypts stored passwords (generated if unset)
  TAILRACE_URL           where export, plan and apply find the API, with TAILRACE_TOKEN
  TAILRACE_OIDC_*        single sign-on: see docs/access.md`;

const program = new Command('tailrace')
  .description(manifest.description)
  .version(manifest.version)
  .addHelpText('afterAll', VARIABLES_HELP);

program
  .command('start')
  .description('run the state store, the dashboard and the runner, until Ctrl-C')
  .action(() => run(start));

program
  .command('web')
  .description('run the dashboard alone, on a shared state store')
  .action(() => run(web));

program
  .command('runner')
  .description('run pipelines alone, from a shared state store')
  .action(() => run(runner));

program
  .command('status')
  .description('print pipelines and findings, and exit with 1 on a critical finding')
  .option('--json', 'print one object instead of text', false)
  .action(({ json }: { json: boolean }) => run((...context) => status({ json }, ...context)));

program
  .command('sql')
  .description('run a read-only query on the status views')
  .argument('<query>', 'one statement, in quotes, such as "select * from cdc_ingests"')
  .option('--json', 'print an array of objects instead of a table', false)
  .showHelpAfterError('Give the whole query in one pair of quotes: tailrace sql "select * from cdc_ingests"')
  .action((query: string, { json }: { json: boolean }) => run((...context) => sql({ query, json }, ...context)));

program
  .command('export')
  .description('print sources, pipelines, channels and thresholds as YAML, with variables for secrets')
  .action(() => run(exportConfig));

program
  .command('plan')
  .description('show what apply would change, and exit with 0 for nothing, 2 for changes and 1 for an error')
  .argument('<file>', 'YAML, as `tailrace export` prints it')
  .option('--prune', 'also show what apply --prune would delete', false)
  .action((file: string, { prune }: { prune: boolean }) => run((...context) => plan({ file, prune }, ...context)));

program
  .command('apply')
  .description('check a whole file, and then make the installation match it')
  .argument('<file>', 'YAML, as `tailrace export` prints it')
  .option('--prune', "also delete what the file's sections do not list", false)
  .action((file: string, { prune }: { prune: boolean }) => run((...context) => apply({ file, prune }, ...context)));

program
  .command('backup')
  .description('write the state store to a file, while Tailrace runs or not')
  .argument('<file>', 'a file that does not exist yet')
  .action((file: string) => run((...context) => backup(file, ...context)));

program
  .command('restore')
  .description('fill an empty state store from a backup, with its pipelines stopped')
  .argument('<file>', 'made by `tailrace backup`')
  .option('--key-file <file>', 'a copy of secret-key, to be put in the data folder')
  .option('--resume', 'leave pipelines running: for a backup made after Tailrace was stopped', false)
  .option(
    '--without-duckdb-files',
    'let any runner make DuckDB files anew: for when their data folders are lost',
    false,
  )
  .action((file: string, options: RestoreOptions) => run((...context) => restore(file, options, ...context)));

program
  .command('rotate-key')
  .description('move every stored secret to a new key, while Tailrace is stopped')
  .addHelpText('after', '\nIf TAILRACE_SECRET_KEY is set, give the new key as TAILRACE_NEW_SECRET_KEY.')
  .action(() => run(rotateKey));

program
  .command('upgrade-store')
  .description('move the private state store to a newer Postgres')
  .action(() => run(upgradeStore));

program
  .command('uninstall')
  .description('delete every pipeline, and drop its slots')
  .option('--yes', 'do it, instead of saying what would be done', false)
  .action(({ yes }: { yes: boolean }) => run((...context) => uninstall({ yes }, ...context)));

await program.parseAsync();
