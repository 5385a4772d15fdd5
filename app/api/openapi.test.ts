import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { describeApi } from './openapi';

const found = import.meta.glob('../**/route.ts', { eager: true });
// Vite names each file by its shortest path from this one.
const modules = Object.entries(found).map(([file, handlers]) => [
  file.replace(/^\.\//, './api/').replace(/^\.\./, '.'),
  handlers,
]);
const document = JSON.parse(JSON.stringify(describeApi(modules, 'http://127.0.0.1:3000')));
const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.values(methods).map((operation) => ({ path, ...operation })),
);

test('every operation has a name of its own, and declares the parameters in its path', () => {
  const names = operations.map(({ operationId }) => operationId);
  expect(names.filter((name, at) => names.indexOf(name) !== at)).toEqual([]);
  for (const { path, parameters = [] } of operations) {
    const declared = parameters.filter((one) => one.in === 'path').map(({ name }) => `{${name}}`);
    expect(declared, path).toEqual(path.match(/\{\w+\}/g) ?? []);
  }
});

test("the browser's calls to a path are typed from the route file at that path", () => {
  const text = readFileSync(new URL('routes.ts', import.meta.url), 'utf8');
  const entries = [...text.matchAll(/'(.+)': typeof import\(\s*'(.+)'/g)];
  expect(entries.length).toBeGreaterThan(0);
  for (const [, path, file] of entries) expect(file).toBe(`.${path}/route`);
});

test('bodies, queries and roles come from the schemas that check them', () => {
  const { post } = document.paths['/api/v1/tokens'];
  expect(post.security).toEqual([{ token: ['admin'] }]);
  expect(post.requestBody.content['application/json'].schema).toMatchObject({
    required: ['name', 'role'],
    additionalProperties: false,
    properties: { name: { maxLength: 100 }, role: { enum: ['viewer', 'operator', 'admin'] } },
  });
  const { parameters } = document.paths['/api/v1/pipelines/{id}/history'].get;
  expect(parameters.find(({ name }) => name === 'range').schema.enum).toContain('30d');
  expect(document.paths['/api/health'].get.security).toEqual([]);
});

test('patterns are valid without the flags that JSON Schema cannot carry', () => {
  const patterns = [...JSON.stringify(document).matchAll(/"pattern":("(?:[^"\\]|\\.)*")/g)].map(([, text]) =>
    JSON.parse(text),
  );
  expect(patterns.length).toBeGreaterThan(0);
  expect(patterns.filter((pattern) => /\/[a-z]+$/.test(pattern))).toEqual([]);
});

test('every answer in JSON has its fields described', () => {
  const answers = operations.flatMap(({ path, responses }) =>
    Object.values(responses).flatMap(({ content }) =>
      content?.['application/json'] ? { path, ...content['application/json'] } : [],
    ),
  );
  expect(answers.filter(({ schema }) => !schema)).toEqual([]);
  const { Pipeline, Slot } = document.components.schemas;
  expect(Pipeline.required).toEqual(expect.arrayContaining(['state', 'slot', 'findings', 'tables']));
  expect(Pipeline.properties.slot).toEqual({ $ref: '#/components/schemas/Slot' });
  expect(Slot.properties.connected.type).toEqual(['boolean', 'null']);
  expect(Slot.properties.status.enum).toContain('unreserved');
});
