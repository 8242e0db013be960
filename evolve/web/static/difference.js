// The shortest way from one list to another (Myers, "An O(ND) difference algorithm", 1986).

const MOST_CHANGES = 2000; // past this, all of one list goes and all of the other comes

/** Pairs of an index in `a` and one in `b`. An item that only one list has is paired with null. */
export function align(a, b) {
  const rounds = [];
  let reach = new Map([[1, 0]]); // by diagonal, how far into `a` the changes so far can get
  for (let changes = 0; changes <= MOST_CHANGES; changes++) {
    const before = reach;
    rounds.push(before);
    reach = new Map();
    for (let diagonal = -changes; diagonal <= changes; diagonal += 2) {
      const from = origin(before, diagonal);
      let x = before.get(from) + (from < diagonal ? 1 : 0);
      while (x < a.length && x - diagonal < b.length && a[x] === b[x - diagonal]) x++;
      if (x >= a.length && x - diagonal >= b.length) return retrace(rounds, a.length, b.length);
      reach.set(diagonal, x);
    }
  }
  return [...a.map((_, x) => [x, null]), ...b.map((_, y) => [null, y])];
}

function origin(reach, diagonal) {
  return (reach.get(diagonal - 1) ?? -1) < (reach.get(diagonal + 1) ?? -1)
    ? diagonal + 1
    : diagonal - 1;
}

function retrace(rounds, x, y) {
  const pairs = [];
  for (const reach of rounds.reverse()) {
    const from = origin(reach, x - y);
    const [fromX, fromY] = [reach.get(from), reach.get(from) - from];
    while (x > fromX && y > fromY) pairs.push([--x, --y]);
    if (x > fromX) pairs.push([--x, null]);
    else if (y > 0) pairs.push([null, --y]);
  }
  return pairs.reverse();
}
