//! Finding the end of a word, and telling whether it is a reserved one. Every name in a module comes through here.

/// The bytes that words are made of.
pub struct ByteSet([bool; 256]);

impl ByteSet {
    /// ASCII letters and digits, the underscore, these others, and perhaps all that is outside ASCII.
    pub const fn words(mut others: &[u8], beyond_ascii: bool) -> Self {
        let (mut table, mut byte) = ([beyond_ascii; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        while let [other, rest @ ..] = others {
            (table[*other as usize], others) = (true, rest);
        }
        Self(table)
    }

    #[inline(always)]
    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

/// How many ASCII letters, digits and underscores the text starts with.
#[inline(always)]
pub fn ascii_word(text: &[u8]) -> usize {
    static IS_IN_WORD: ByteSet = ByteSet::words(b"", false);
    text.iter().position(|&byte| !IS_IN_WORD.has(byte)).unwrap_or(text.len())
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
