import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import imports, { createNodeResolver } from 'eslint-plugin-import-x';
import typescript from 'typescript-eslint';

const extensions = ['.ts', '.tsx'];
// Each may import only those after it, and all may import what is in none of them.
const VIEWS = ['panel', 'alerts', 'cells', 'status'];

function mayNotImport(views, files, ignores = []) {
  const regex = `^(\\.+/)+(${views.join('|')})(/|$)`;
  const patterns = [{ regex, message: 'Imports run one way: see docs/development.md.' }];
  return { files, ignores, rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

// Paths are from the repository's root.
export default defineConfig(
  { ignores: ['**/dist', '**/lib', '**/generated'] },
  js.configs.recommended,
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
  mayNotImport(VIEWS, ['labextension/src/**'], ['labextension/src/{index.ts,panel/**}']),
  ...VIEWS.slice(1).map((view, place) =>
    mayNotImport(VIEWS.slice(0, place + 1), [`labextension/src/${view}/**`]),
  ),
);
