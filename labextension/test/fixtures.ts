import { nullTranslator } from '@jupyterlab/translation';

import { GIB, MIB } from '../src/text/format';
import { Words } from '../src/text/words';
import type {
  Consumer,
  DiskUsage,
  GpuUsage,
  GuardState,
  KernelUsage,
  MemoryUsage,
  Pause,
  Run,
  Running,
  Usage,
} from '../src/tokens';

export const words = new Words(nullTranslator.load('test'));

export function memory(fields: Partial<MemoryUsage> = {}): MemoryUsage {
  return {
    used: 1.6 * GIB,
    limit: 2 * GIB,
    source: 'cgroup',
    enforced: true,
    kills: true,
    scope: 'cgroup',
    own: 1.5 * GIB,
    available: 0.4 * GIB,
    available_source: 'cgroup',
    peak: 1.7 * GIB,
    cache: 0,
    shared: 0,
    swap: 0,
    swap_available: 0,
    guarantee: null,
    pressure: null,
    level: 'ok',
    seconds_to_limit: null,
    oom_group: false,
    fastest_growing: null,
    biggest_consumer: null,
    ...fields,
  };
}

export function kernel(fields: Partial<KernelUsage> = {}): KernelUsage {
  return {
    id: 'k1',
    name: 'python3',
    paths: ['work/train.ipynb'],
    missing_paths: [],
    state: 'idle',
    active: false,
    paused: false,
    remote: false,
    memory: 900 * MIB,
    peak_memory: GIB,
    swap: 0,
    core_wait: 0,
    storage_wait: 0,
    cull_time: null,
    cpu: 0,
    gpu_memory: null,
    process_count: 1,
    worker_count: 0,
    program_count: 0,
    detached_memory: 0,
    detached_gpu_memory: null,
    connections: 1,
    gpu_hint: null,
    idle_since: 1_800_000_000,
    running: null,
    last_run: null,
    restarted_at: null,
    ...fields,
  };
}

const CELL = { cell_id: 'c1', execution_count: 4, source_shape: 1 };

export function run(fields: Partial<Run> = {}): Run {
  return {
    ...{ ...CELL, kernel_id: 'k1', start: 1_799_999_900, end: 1_799_999_920, status: 'ok' },
    ...{ peak_memory: GIB, peak_is_exact: true, memory_needed: 400 * MIB },
    ...{ memory_change: 310 * MIB, change_is_exact: true },
    ...{ cpu: 1, core_wait: 0, storage_wait: 0, lines: [] },
    ...fields,
  };
}

export function running(fields: Partial<Running> = {}): Running {
  return {
    ...{ ...CELL, since: 1_799_999_898, memory_before: 100 * MIB, last_time: null },
    ...{ line: null, line_since: null, call: null, inside: null },
    ...{ waiting_for: null, waiting_program: null, lost_worker: false },
    ...fields,
  };
}

export function consumer(fields: Partial<Consumer> = {}): Consumer {
  return {
    kind: 'kernel',
    memory: 900 * MIB,
    cpu: 0,
    name: 'python3',
    kernel_id: 'k1',
    paths: ['work/train.ipynb'],
    terminal: null,
    pid: 7,
    start_time: 1,
    gpu_memory: null,
    threads: 1,
    program: null,
    zombies: null,
    swap: 0,
    ...fields,
  };
}

export function gpu(fields: Partial<GpuUsage> = {}): GpuUsage {
  return {
    index: 0,
    vendor: 'nvidia',
    shares_system_memory: false,
    uuid: 'GPU-0',
    name: 'NVIDIA T4',
    memory_used: 3 * GIB,
    memory_total: 15 * GIB,
    utilization: 0.83,
    label: String(fields.index ?? 0),
    mig_index: null,
    memory_own: null,
    memory_others: null,
    preallocated: false,
    temperature: null,
    power: null,
    power_limit: null,
    best_to_free: null,
    biggest_consumer: null,
    level: 'ok',
    ...fields,
  };
}

export function disk(fields: Partial<DiskUsage> = {}): DiskUsage {
  return {
    path: '/home/user1',
    paths: ['/home/user1'],
    used: GIB,
    limit: 10 * GIB,
    available: 9 * GIB,
    source: 'file_system',
    file_system: 'ext4',
    shared: false,
    inodes_used: 10,
    inodes_limit: 1000,
    trash: null,
    time: 1_800_000_000,
    level: 'ok',
    ...fields,
  };
}

export function guard(fields: Partial<GuardState> = {}): GuardState {
  return {
    enabled: true,
    changeable: true,
    protects: true,
    refuse_allocations: true,
    can_refuse_allocations: true,
    checked_kernels: ['k1'],
    paused: [],
    ...fields,
  };
}

export function pause(fields: Partial<Pause> = {}): Pause {
  return {
    pid: 7,
    program: 'ipykernel_launcher',
    kernel_id: 'k1',
    paths: ['work/train.ipynb'],
    is_kernel: true,
    terminal: null,
    interrupted: true,
    room: consumer({ kernel_id: 'k2', paths: ['old.ipynb'], pid: 9 }),
    limit: 2 * GIB,
    since: 1_800_000_000 - 20,
    ends_at: 1_800_000_000 + 100,
    ...fields,
  };
}

export function usage(fields: Partial<Usage> = {}): Usage {
  return {
    time: 1_800_000_000,
    processes_time: 1_800_000_000,
    memory: memory(),
    cpu: {
      used: 0.9,
      limit: 1,
      source: 'cgroup',
      enforced: true,
      scope: 'cgroup',
      throttled: 0,
      level: 'ok',
      busy_threads: null,
      guarantee: null,
      machine_cores: 8,
      others: 0,
      biggest_consumer: null,
    },
    gpus: [],
    kernels: [],
    remote_kernels: [],
    problems: [],
    disks: [],
    deadline: null,
    slowdown: { cause: null, waiting: 0, level: 'ok', consumer: null, own_threads: null },
    process_limits: [],
    culling: null,
    help: null,
    pids: { used: 20, limit: null, scope: 'processes', level: 'ok', biggest_consumer: null },
    network: { send_rate: 0, receive_rate: 0, scope: 'namespace', unexplained: false, level: 'ok' },
    guard: guard(),
    last_event_id: null,
    started_at: 1_700_000_000,
    has_cluster: false,
    inspectable_languages: ['python', 'r'],
    saved_changed_at: 1,
    ...fields,
  };
}
