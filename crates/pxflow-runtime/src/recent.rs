//! Keeps a few large things that never change, for as long as someone goes on asking for them.

use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use lru::LruCache;

use crate::service::lock;

const MAX_BYTES: usize = 128 << 20;
const MAX_UNUSED: Duration = Duration::from_secs(30);

pub struct Recent<K, V>(Mutex<LruCache<K, Entry<V>>>);

struct Entry<V> {
    value: Arc<V>,
    bytes: usize,
    used: Instant,
}

impl<K: Hash + Eq, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::new(LruCache::unbounded()))
    }
}

impl<K: Hash + Eq, V> Recent<K, V> {
    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        lock(&self.0).get_mut(key).map(|entry| {
            entry.used = Instant::now();
            entry.value.clone()
        })
    }

    pub fn keep(&self, key: K, value: Arc<V>, bytes: usize) {
        if bytes <= MAX_BYTES {
            lock(&self.0).put(key, Entry { value, bytes, used: Instant::now() });
            self.trim();
        }
    }

    /// Lets go of what has not been used lately, and of what there is no room for.
    pub fn trim(&self) {
        let mut entries = lock(&self.0);
        let mut bytes: usize = entries.iter().map(|(_, entry)| entry.bytes).sum();
        while let Some((_, oldest)) = entries.peek_lru()
            && (bytes > MAX_BYTES || oldest.used.elapsed() > MAX_UNUSED)
        {
            bytes -= oldest.bytes;
            entries.pop_lru();
        }
    }
}
