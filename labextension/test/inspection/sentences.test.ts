import { describe, expect, test } from 'vitest';

import { restartQuestion } from '../../src/actions/questions';
import { afterDelete, afterFree, ageOf, whyItFailed } from '../../src/inspection/outcomes';
import { deleteQuestion, freeQuestion } from '../../src/inspection/questions';
import { isWorthFreeing, mainHolder, markedSize, splitVariables } from '../../src/inspection/sizes';
import type { Freed, Leftover, Variable } from '../../src/model/api';
import { GIB, MIB } from '../../src/text/format';
import { kernel, run, words } from '../fixtures';
import { freed, inspection, leftover, refusal, variable } from './fixtures';

const text = ({ title, sentences, items = [] }: ReturnType<typeof freeQuestion>) =>
  [title, ...sentences, ...items].filter(Boolean).join(' ');
const results = ['Out[3]', 'Out[4]', 'Out[9]', 'Out[1]'];

test.each<[Leftover[], string, RegExp?]>([
  [[leftover('garbage'), leftover('allocator')], 'frees about 200 MiB. Your variables are kept.'],
  [[leftover('traceback')], 'examine that error with %debug', /Out|figure/],
  [[leftover('outputs', { names: results, count: 30 })], 'Out[3], Out[4], Out[9] and 27 more'],
  [[leftover('outputs', { names: results.slice(0, 2), count: 2 })], 'use Out[3] and Out[4].'],
  [[leftover('figures', { count: 3 })], '3 open figures: 100 MiB. Open figures are closed'],
  [[leftover('idle_workers', { count: 4 })], '4 idle joblib workers: 100 MiB.'],
  [[leftover('allocator', { estimated: true })], 'reuse: about 100 MiB.'],
  [[leftover('gpu_cache', { size: 0, gpu_size: GIB })], 'frees about 1 GiB of GPU memory.', /MiB/],
  [[leftover('garbage', { size: null })], 'known only afterwards', /MiB|–/],
])('the question before freeing: %#', (leftovers, said, unsaid = /^$/) => {
  const question = text(freeQuestion(kernel(), leftovers, words));
  expect(question).toContain(said);
  expect(question).not.toMatch(unsaid);
});

test.each<[Partial<Variable>, string, RegExp?]>([
  [{}, 'Delete sales from train.ipynb? Deleting it frees about 277 MiB.', /names|shares|Out/],
  [{ names: ['sales', 'df'] }, 'sales and df are names for the same object'],
  [{ names: Array.from({ length: 20 }, (_, i) => `n${i}`) }, 'among them n0, n1'],
  [{ shared_with: ['train'] }, 'shares memory with train', /frees about/],
  [{ pinned_by: ['outputs'] }, 'holds it too, and is forgotten', /debug/],
  [{ pinned_by: ['traceback', 'figures'] }, '%debug. An open figure'],
  [{ gpu_size: GIB }, '277 MiB, and 1 GiB of GPU memory'],
])('the question before deleting: %#', (fields, said, unsaid = /^$/) => {
  const question = text(deleteQuestion(kernel(), variable(fields), words));
  expect(question).toContain(said);
  expect(question).not.toMatch(unsaid);
});

test('the question before a restart lists the notebooks that share the kernel', () => {
  const question = restartQuestion(kernel({ paths: ['a.ipynb', 'b.ipynb'], active: true }), words);
  expect(text(question)).toMatch(/^Restart a.ipynb and b.ipynb\? It is working now.*up to 900 MiB/);
  expect(question.items).toEqual(['a.ipynb', 'b.ipynb']);
});

describe('what is reported', () => {
  test.each<[Partial<Freed>, string, boolean]>([
    [{}, 'Freed 277 MiB in a.ipynb.', true],
    [{ gpu_freed: GIB }, 'Freed 277 MiB, and 1 GiB of GPU memory', true],
    [{ freed: 20 * MIB }, 'Freed only 20 MiB', false],
    [{ freed: 0 }, 'No memory could be freed', false],
    [{ freed: null }, 'The amount is not known', true],
  ])('after freeing: %#', (fields, said, asHoped) => {
    const outcome = afterFree('a.ipynb', freed(fields), variable(), words);
    expect(outcome).toEqual({ message: expect.stringContaining(said) as string, asHoped });
  });

  test('GPU memory that cannot be measured is not reported as kept', () => {
    const hoped = leftover('gpu_cache', { size: 0, gpu_size: GIB });
    for (const size of [0, 2 * MIB]) {
      const outcome = afterFree('a.ipynb', freed({ freed: size }), hoped, words);
      expect(outcome.message).toContain('GPU memory is not known');
      expect(outcome.asHoped).toBe(true);
    }
  });

  test.each<[Partial<Freed>, string]>([
    [{}, 'Deleted sales. This freed 277 MiB.'],
    [{ freed: null }, 'Deleted sales.'],
    [{ freed: 0, still_held: ['df'] }, 'Deleted sales, but something else still holds its memory.'],
    [
      { freed: 20 * MIB, still_held: ['df'] },
      'Deleted sales, but something else still holds its memory. 20 MiB of other memory was freed.',
    ],
  ])('after deleting: %#', (fields, message) => {
    expect(afterDelete('sales', freed(fields), variable(), words).message).toBe(message);
  });

  test('a variable leads where freeing the leftovers would change little beside it', () => {
    const leads = (size: number) =>
      mainHolder(inspection({ leftovers: [leftover('garbage', { size })] }));
    expect([leads(14 * MIB)?.names, leads(100 * MIB)]).toEqual([['sales'], undefined]);
  });

  test.each<[unknown, boolean, string]>([
    [refusal(409), false, 'was busy'],
    [refusal(409), true, 'is paused'],
    [refusal(422), false, 'not supported'],
    [refusal(403), false, 'may not run code'],
    [refusal(504), false, 'did not answer in time'],
    [refusal(502, 'The kernel has too little memory left to answer.'), false, 'too little memory'],
    [new TypeError('Failed to fetch'), false, 'The server did not answer.'],
  ])('a failure: %#', (error, paused, said) => {
    expect(whyItFailed(error, kernel({ paused }), words)).toContain(said);
  });
});

describe("the panel's list", () => {
  test('folds small and many variables into one line, and loses no memory', () => {
    const sizes = [...Array<number>(10).fill(10 * MIB), 100];
    const variables = sizes.map(size => variable({ size }));
    const all = inspection({ variables, omitted: 5, omitted_size: 50 });
    const { listed, others } = splitVariables(all, false);
    expect([listed.length, others.count, others.size]).toEqual([8, 8, 20 * MIB + 150]);
    expect(splitVariables(all, true).others).toMatchObject({ count: 5, size: 50 });
  });

  test('lists a copy whose memory counts under another variable, and promises nothing for it', () => {
    const copy = variable({ names: ['df'], size: 0, shared_with: ['backup'] });
    const variables = [variable({ names: ['backup'], shared_with: ['df'] }), copy];
    expect(splitVariables(inspection({ variables }), false).listed).toEqual(variables);
    const asked = text(deleteQuestion(kernel(), copy, words));
    expect(asked).toContain('shares memory with backup');
    expect(asked).not.toContain('frees');
  });

  test('marks an estimate, and gives an old result its age', () => {
    expect([true, false].map(is => markedSize(GIB, is, words))).toEqual(['about 1 GiB', '1 GiB']);
    const time = Date.now() / 1000 - 180;
    const result = { inspection: inspection(), time, startTime: 1, answeredAt: run().start - 1 };
    expect(ageOf(result, kernel(), words)).toBe('Measured 3 min ago');
    for (const since of [{ last_run: run() }, { memory: 2 * GIB }]) {
      expect(ageOf(result, kernel(since), words)).toBe(
        'Out of date: from 3 min ago, when it held 900 MiB',
      );
    }
  });

  test('a few MiB are not worth freeing, but an unknown size is', () => {
    const worth = (fields: Partial<Leftover>) => isWorthFreeing([leftover('garbage', fields)]);
    const cases = [{ size: 3 * MIB }, { size: null }, { size: 0, gpu_size: GIB }];
    expect(cases.map(worth)).toEqual([false, true, true]);
  });
});
