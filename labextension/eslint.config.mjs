import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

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
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      // Lumino's signals take a method and its `this` as two arguments.
      '@typescript-eslint/unbound-method': 'off',
      'no-restricted-syntax': [
        'error',
        { selector: 'JSXText[value=/[A-Za-z]/]', message: 'Words go through the translator.' },
      ],
    },
  },
);
