//! Finding the end of a word, and telling whether it is a reserved one. Every name in a module comes through here.

/// How many ASCII letters, digits and underscores the text starts with.
#[inline(always)]
pub fn ascii_word(text: &[u8]) -> usize {
    static IS_IN_WORD: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    text.iter().position(|&byte| !IS_IN_WORD[usize::from(byte)]).unwrap_or(text.len())
}

/// A set that turns most other words away by their first letter and their length.
pub struct Words {
    all: &'static [&'static str],
    /// For each first letter, a bit for each length. Letters share a place, and so do lengths.
    lengths: [u32; 64],
}

impl Words {
    pub const fn new(all: &'static [&'static str]) -> Self {
        let (mut lengths, mut index) = ([0; 64], 0);
        while index < all.len() {
            lengths[all[index].as_bytes()[0] as usize % 64] |= 1 << (all[index].len() % 32);
            index += 1;
        }
        Self { all, lengths }
    }

    #[inline(always)]
    pub fn has(&self, word: &str) -> bool {
        let may_have = |&first: &u8| self.lengths[usize::from(first) % 64] >> (word.len() % 32) & 1 != 0;
        word.as_bytes().first().is_some_and(may_have) && self.search(word)
    }

    #[inline(never)]
    fn search(&self, word: &str) -> bool {
        self.all.iter().any(|known| known.len() == word.len() && known.bytes().eq(word.bytes()))
    }
}
