// The types that were exported at commit 46dab81. It is `tsc`, in `make lint`, that checks these.
// Their fields come from the OpenAPI document, and tests/contract pins each of those. Here, a field
// or two shows that each name still stands for the same schema.
import type { Token } from '@lumino/coreutils';
import type { ISignal } from '@lumino/signaling';
import { expectTypeOf, test } from 'vitest';

import type * as Public from '../src/index';

type Figure = number | null;

test('the service keeps its members', () => {
  type Monitor = Public.IResourceMonitor;
  expectTypeOf<typeof Public.IResourceMonitor>().toEqualTypeOf<Token<Monitor>>();
  expectTypeOf<Monitor['usage']>().toEqualTypeOf<Public.Usage | null>();
  expectTypeOf<Monitor['connection']>().toEqualTypeOf<Public.Connection>();
  expectTypeOf<Monitor['changed']>().toEqualTypeOf<ISignal<Monitor, void>>();
  expectTypeOf<Monitor['events']>().toEqualTypeOf<readonly Public.ResourceEvent[]>();
  expectTypeOf<Monitor['eventAdded']>().toEqualTypeOf<ISignal<Monitor, Public.ResourceEvent>>();
});

test('the unions keep their words', () => {
  type Connection = 'connecting' | 'live' | 'stale' | 'missing' | 'forbidden';
  type Death = 'kernel_died' | 'process_killed' | 'server_died';
  type EventType = Death | 'level_changed' | 'kernel_interrupted';
  expectTypeOf<Connection>().toExtend<Public.Connection>();
  expectTypeOf<'ok' | 'warning' | 'critical'>().toExtend<Public.Level>();
  expectTypeOf<EventType>().toExtend<Public.ResourceEvent['type']>();
  // Extensions tell events apart by their type.
  expectTypeOf<
    Extract<Public.ResourceEvent, { type: 'kernel_died' }>['exit_code']
  >().toEqualTypeOf<Figure>();
});

test('the parts of a reading keep their names', () => {
  expectTypeOf<Public.Usage>().toExtend<{
    time: number;
    memory: Public.MemoryUsage;
    cpu: Public.CpuUsage;
    gpus: Public.GpuUsage[];
    disks: Public.DiskUsage[];
    kernels: Public.KernelUsage[];
    guard: Public.GuardState;
  }>();
  expectTypeOf<Public.MemoryUsage['available']>().toEqualTypeOf<Figure>();
  expectTypeOf<Public.MemoryUsage['biggest_consumer']>().toEqualTypeOf<Public.Consumer | null>();
  expectTypeOf<Public.CpuUsage['throttled']>().toEqualTypeOf<Figure>();
  expectTypeOf<Public.GpuUsage['memory_own']>().toEqualTypeOf<Figure>();
  expectTypeOf<Public.DiskUsage['inodes_used']>().toEqualTypeOf<Figure>();
  expectTypeOf<Public.KernelUsage['peak_memory']>().toEqualTypeOf<Figure>();
  expectTypeOf<Public.GuardState['changeable']>().toEqualTypeOf<boolean>();
});

test('the other replies keep their names', () => {
  expectTypeOf<Public.Processes['consumers']>().toEqualTypeOf<Public.ConsumerRow[]>();
  expectTypeOf<Public.Processes['processes']>().toEqualTypeOf<Public.ProcessUsage[]>();
  expectTypeOf<Public.Cluster['nodes']>().toEqualTypeOf<Public.ClusterNode[] | null>();
  expectTypeOf<Public.History['time']>().toEqualTypeOf<number[]>();
  expectTypeOf<Public.History['gpu0_memory_used']>().toEqualTypeOf<Figure[]>();
});
