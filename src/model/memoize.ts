/** Remembers at most `limit` answers of a pure function, so that a long-lived process does not grow. */
export function memoize<T>(compute: (text: string) => T, limit: number): (text: string) => T {
  const answers = new Map<string, T>();
  return (text) => {
    if (!answers.has(text)) {
      if (answers.size >= limit) answers.clear();
      answers.set(text, compute(text));
    }
    return answers.get(text) as T;
  };
}

/** Remembers an answer for as long as the object that it is about lives. */
export function memoizeFor<Key extends object, T>(compute: (key: Key) => T): (key: Key) => T {
  const answers = new WeakMap<Key, T>();
  return (key) => {
    if (!answers.has(key)) answers.set(key, compute(key));
    return answers.get(key) as T;
  };
}
