import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import imports, { createNodeResolver } from 'eslint-plugin-import-x';
import typescript from 'typescript-eslint';

const extensions = ['.ts', '.tsx'];
// A folder may import only those in later rows. All may import tokens.ts.
const LAYERS = [
  ['panel', 'cluster'],
  ['alerts', 'cells', 'inspection', 'status'],
  ['resources'],
  ['components'],
  ['actions'],
  ['model'],
  ['text'],
];
const BROWSER_GLOBALS = [
  'AbortSignal',
  'DOMParser',
  'document',
  'fetch',
  'getSelection',
  'location',
  'setTimeout',
];
const RESOURCE_PARTS = ['list', 'resource', 'helpers'];

function importRules(folder, row) {
  const above = LAYERS.slice(0, row + 1)
    .flat()
    .filter(other => other !== folder);
  const patterns = [
    {
      regex: `^(\\.\\./)+(${[...above, 'index', 'main-plugin'].join('|')})(/|$)`,
      message: 'Imports run one way: see docs/developer/architecture.md.',
    },
    {
      regex: `/resources/(?!(${RESOURCE_PARTS.join('|')})$)`,
      message: 'A view walks resources/list.ts, and imports no single resource.',
    },
  ];
  const rules = { 'no-restricted-imports': ['error', { patterns }] };
  return { files: [`labextension/src/${folder}/**`], rules };
}

// Paths are from the repository's root.
export default defineConfig(
  { ignores: ['**/dist', '**/lib', '**/generated'] },
  js.configs.recommended,
  {
    files: ['jupyter_resource_monitor/_hub/**/*.js'],
    languageOptions: { globals: Object.fromEntries(BROWSER_GLOBALS.map(name => [name, false])) },
  },
  // The example's packages are installed only when it is built, so its types are checked then.
  { files: ['examples/**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['labextension/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
    },
    rules: { eqeqeq: 'error', curly: 'error' },
  },
  {
    files: ['labextension/src/**'],
    plugins: { 'import-x': imports },
    settings: {
      'import-x/extensions': extensions,
      'import-x/resolver-next': [createNodeResolver({ extensions })],
    },
    rules: {
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      // Lumino's signals take a method and its `this` as two arguments.
      '@typescript-eslint/unbound-method': 'off',
      'no-restricted-syntax': [
        'error',
        { selector: 'JSXText[value=/[A-Za-z]/]', message: 'Words go through the translator.' },
      ],
    },
  },
  LAYERS.flatMap((folders, row) => folders.map(folder => importRules(folder, row))),
);
