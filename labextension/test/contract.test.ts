// The members that the manual shows. It is `tsc`, in `make lint`, that checks these.
import type { Token } from '@lumino/coreutils';
import type { ISignal } from '@lumino/signaling';
import { expectTypeOf, test } from 'vitest';

import type { IResourceMonitor as Monitor } from '../src/index';

test('the token keeps its members', () => {
  expectTypeOf<typeof Monitor>().toEqualTypeOf<Token<Monitor>>();
  expectTypeOf<Monitor['usage']>().toExtend<{ memory: { available: number | null } } | null>();
  expectTypeOf<'connecting' | 'live' | 'stale' | 'missing' | 'forbidden'>().toExtend<
    Monitor['connection']
  >();
  expectTypeOf<Monitor['changed']>().toEqualTypeOf<ISignal<Monitor, void>>();
  expectTypeOf<Monitor['eventAdded']>().toEqualTypeOf<
    ISignal<Monitor, Monitor['events'][number]>
  >();
});
