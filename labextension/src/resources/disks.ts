import { fraction, GIB, MIB } from '../text/format';
import { briefName } from '../text/names';
import type { Words } from '../text/words';
import type { DiskUsage } from '../tokens';
import { byUrgency, inBytes, itemOf, oneLine } from './helpers';
import type { ILine, IResource } from './resource';

const NOTICEABLE_AGE_SECONDS = 10;

export const disks: IResource<DiskUsage[]> = {
  lines: (disks, words, { time }) => disks.map(disk => line(disk, time, words)),

  /** Only the disk in most trouble is shown, so that the item's width has a bound. */
  statusItem(disks, words, { time }) {
    const [worst] = disks.map(disk => line(disk, time, words)).sort(byUrgency);
    return worst ? itemOf({ ...worst, key: 'disk', name: words.trans.__('Disk') }) : null;
  },

  warnings: (disks, words, { time }) =>
    disks.map(disk => ({
      key: `disk ${disk.path}`,
      level: disk.level,
      sentences: [...warning(disk, words), age(disk, time, words)],
    })),

  charts: (disks, { trans, format }, history) =>
    disks.map(({ path, used, available }) => {
      const room = (used ?? 0) + (available ?? Infinity);
      return {
        ...oneLine(history, `disk_used:${path}`, trans.__('Disk %1', path)),
        ...inBytes(format),
        limits: history.time.map(() => room),
        shownAbove: Math.max(room / 2, room - 10 * GIB),
      };
    }),
};

function line(disk: DiskUsage, now: number | undefined, words: Words): ILine {
  const { trans, format } = words;
  const { path, used, limit, available, level, source } = disk;
  let [figures, full] = [trans.__('%1 free', format.bytes(available)), spaceFraction(disk)];
  if (isShortOfInodes(disk)) {
    figures = trans.__('%1 of %2 files', disk.inodes_used, disk.inodes_limit);
    full = fraction(disk.inodes_used, disk.inodes_limit);
  } else if (available === null) {
    figures = used === null || level !== 'ok' ? trans.__('not measured') : trans.__('no limit');
  }
  const size = format.bytesOfInWords(used, limit);
  const use =
    source === 'quota' ? trans.__('%1 of the quota used.', size) : trans.__('%1 used.', size);
  const trash = notableTrash(disk);
  return {
    key: `disk ${path}`,
    name: trans.__('Disk %1', path),
    figures,
    level,
    fraction: available === null ? undefined : full,
    notes: [
      limit === null || used === null ? '' : use,
      // Otherwise the figures would seem not to add up.
      (used ?? Infinity) + (available ?? Infinity) < (limit ?? 0) * 0.9
        ? trans.__('Not all of the rest is available to you.')
        : '',
      age(disk, now, words),
      trash
        ? trans.__(
            'Deleted files go to the trash, where they still take %1. To be rid of them for good, remove %2 in a terminal.',
            format.bytes(trash.size),
            trash.path,
          )
        : '',
      countsOthers(disk) ? trans.__('It is shared: these figures cover all its users.') : '',
    ],
    matters: level !== 'ok',
  };
}

function warning(disk: DiskUsage, words: Words): string[] {
  const { trans, format } = words;
  const path = briefName(disk.path, words);
  if (isShortOfInodes(disk)) {
    const left = (disk.inodes_limit ?? 0) - (disk.inodes_used ?? 0);
    const remedy = trans.__('Delete small files that you do not need.');
    return [trans.__('%1 has room for only %2 more files.', path, left), remedy];
  }
  if (disk.available === null) {
    return [words.unmeasured(path)];
  }
  const free = format.bytes(disk.available);
  const trash = notableTrash(disk);
  return [
    countsOthers(disk)
      ? trans.__('%1 is on a shared disk that has only %2 free.', path, free)
      : trans.__('%1 has only %2 free.', path, free),
    trash
      ? trans.__(
          'Deleted files still take %1, so remove %2 in a terminal.',
          format.bytes(trash.size),
          trash.path,
        )
      : trans.__('Delete files that you do not need, or saving there will fail.'),
  ];
}

/** The trash is worth a mention if emptying it would make a difference to what is free. */
function notableTrash({ trash, available }: DiskUsage): DiskUsage['trash'] {
  return trash && trash.size >= Math.max((available ?? 0) / 10, MIB) ? trash : null;
}

/** The server measures a disk only now and then, so its figures can be old. */
function age({ time }: DiskUsage, now = 0, { trans, format }: Words): string {
  const seconds = now - (time ?? now);
  const sentence = trans.__('This was measured %1 ago.', format.roughly(seconds));
  return seconds < NOTICEABLE_AGE_SECONDS ? '' : sentence;
}

function countsOthers({ shared, source }: DiskUsage): boolean {
  return shared && source !== 'quota';
}

function isShortOfInodes(disk: DiskUsage): boolean {
  // Where the space is unknown, a few files must not be taken for the cause of the level.
  const toBeat = Math.max(spaceFraction(disk), 0.5);
  return disk.level !== 'ok' && fraction(disk.inodes_used, disk.inodes_limit) > toBeat;
}

function spaceFraction({ used, available }: DiskUsage): number {
  return fraction(used, available === null ? null : (used ?? 0) + available);
}
