// The tree behind the flame graph. It lives in typed arrays, and only the boxes that get drawn
// become objects, so the work for one picture follows the screen's size and not the profile's.
/* global data */
/* exported weighTree, rootBox, matchedWeight */

/**
 * Per box of the data: the figures of the stacks that end there. `weight` is the figure itself, or
 * in a diff the size of its change, so that growth and shrinkage both take up room.
 * @typedef {{ now: Float64Array, base: Float64Array, weight: Float64Array }} Weights
 *
 * @typedef {object} Box
 * @property {number} label
 * @property {number} now
 * @property {number} base
 * @property {number} weight
 * @property {Box | null} parent
 * @property {() => Box[]} children heaviest first
 */

const boxCount = data.boxLabels.length;
const parents = new Int32Array(boxCount);
const firstChildren = new Int32Array(boxCount); // 0 for none, as the root is nobody's child
const nextSiblings = new Int32Array(boxCount);

for (let box = boxCount - 1; box > 0; box--) {
  const parent = (parents[box] = box - data.parentDistances[box]);
  nextSiblings[box] = firstChildren[parent];
  firstChildren[parent] = box;
}

/**
 * @param {string} key
 * @returns {Weights}
 */
function weighTree(key) {
  const [now, base] = [0, 1].map((side) => {
    const own = new Float64Array(boxCount);
    const samples = data.samples[side] || {};
    const ends = samples.ends || [], values = samples[key] || [];
    for (let i = 0; i < values.length; i++) own[ends[i]] += values[i];
    return own;
  });
  const weight = new Float64Array(boxCount);
  for (let box = 0; box < boxCount; box++) weight[box] = Math.abs(now[box] - base[box]);
  return { now, base, weight };
}

/**
 * @param {number} label
 * @param {Box | null} parent
 * @param {number[]} figures now, base and weight
 * @param {(box: Box) => Box[]} makeChildren
 */
function lazyBox(label, parent, [now, base, weight], makeChildren) {
  /** @type {Box[] | undefined} */
  let made;
  /** @type {Box} */
  const box = {
    label, parent, now, base, weight,
    children: () => made || (made = makeChildren(box).sort((a, b) => b.weight - a.weight)),
  };
  return box;
}

/** @param {Weights} own */
function callersFirst(own) {
  const sums = [own.now, own.base, own.weight].map((figures) => {
    const sum = figures.slice();
    for (let box = boxCount - 1; box > 0; box--) sum[parents[box]] += sum[box];
    return sum;
  });
  /** @type {(index: number, parent: Box | null) => Box} */
  const make = (index, parent) =>
    lazyBox(data.boxLabels[index], parent, sums.map((sum) => sum[index]), (box) => {
      const children = [];
      for (let child = firstChildren[index]; child; child = nextSiblings[child]) {
        if (sums[2][child]) children.push(make(child, box));
      }
      return children;
    });
  return make(0, null);
}

/** @param {Weights} own */
function innermostFirst(own) {
  /**
   * `ends` are the stacks that pass through the box, and `next` is each one's next frame outward.
   * @type {(label: number, parent: Box | null, ends: number[], next: number[]) => Box}
   */
  const make = (label, parent, ends, next) => {
    const figures = [own.now, own.base, own.weight]
      .map((values) => ends.reduce((sum, end) => sum + values[end], 0));
    return lazyBox(label, parent, figures, (box) => {
      /** @type {Map<number, [number[], number[]]>} */
      const groups = new Map();
      next.forEach((frame, i) => {
        if (!frame) return;
        let group = groups.get(data.boxLabels[frame]);
        if (!group) groups.set(data.boxLabels[frame], (group = [[], []]));
        group[0].push(ends[i]);
        group[1].push(parents[frame]);
      });
      return [...groups].map(([name, group]) => make(name, box, ...group))
        .filter((child) => child.weight);
    });
  };
  const all = [];
  for (let box = 0; box < boxCount; box++) if (own.now[box] || own.base[box]) all.push(box);
  return make(data.boxLabels[0], null, all, all);
}

/**
 * @param {Weights} own
 * @param {boolean} inverted
 */
function rootBox(own, inverted) {
  return inverted ? innermostFirst(own) : callersFirst(own);
}

/**
 * The weight of the stacks with a matching frame, each counted once even if it recurses.
 * @param {Weights} own
 * @param {boolean[]} matches by label
 */
function matchedWeight(own, matches) {
  const under = new Uint8Array(boxCount);
  let sum = 0;
  for (let box = 1; box < boxCount; box++) {
    if (under[parents[box]] || matches[data.boxLabels[box]]) {
      under[box] = 1;
      sum += own.weight[box];
    }
  }
  return sum;
}
