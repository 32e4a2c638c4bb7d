//! Records values as trees, through the generated viewer of each type.

use std::any::TypeId;
use std::panic::{catch_unwind, AssertUnwindSafe};

use crate::frame::{fitting, Identity, Place};
use crate::protocol::{tag, Writer};

/// Beyond these a value would not be readable in a test, and is recorded as unknown.
const DEEPEST: u32 = 24;
const LONGEST_LIST: usize = 256;
const LONGEST_TEXT: usize = 4096;
const LARGEST_TREE: usize = 1 << 16;

pub struct View {
    viewers: Vec<Option<fn(&mut View)>>,
    subject: Option<Place>,
    tree: Writer,
    depth: u32,
    /// Only the class of the outermost value is wanted.
    shallow: bool,
    class: u32,
}

/// For viewers, each of which records its subject as exactly one value.
impl View {
    pub fn subject<T: 'static>(&self) -> &'static T {
        // SAFETY: it points to a `T` that outlives the viewer, which only reads it.
        unsafe { &*(self.checked_subject(TypeId::of::<T>) as *const T) }
    }

    pub fn part<T: 'static>(&mut self, ty: u32, part: &T) {
        self.visit(ty, part as *const T as *mut u8, TypeId::of::<T>);
    }

    pub fn unknown(&mut self) {
        self.tree.byte(tag::UNKNOWN);
    }

    pub fn text(&mut self, text: &str) {
        if self.begin(tag::TEXT, text.len(), LONGEST_TEXT) {
            self.tree.raw(text.as_bytes());
        }
    }

    /// If it returns true, that many calls of [`View::byte`] must follow.
    pub fn bytes(&mut self, length: usize) -> bool {
        self.begin(tag::BYTES, length, LONGEST_TEXT)
    }

    pub fn byte(&mut self, byte: &u8) {
        self.tree.byte(*byte);
    }

    /// If it returns true, that many values must follow.
    pub fn list(&mut self, length: usize, ordered: bool) -> bool {
        self.begin(if ordered { tag::LIST } else { tag::UNORDERED }, length, LONGEST_LIST)
    }

    /// That many fields must follow.
    pub fn variant(&mut self, index: u32, fields: u32) {
        self.scalar(index, tag::VARIANT, &index.to_le_bytes());
        self.tree.word(fields);
    }
}

impl View {
    pub(crate) fn new(viewers: Vec<Option<fn(&mut View)>>) -> Self {
        Self { viewers, subject: None, tree: Writer::default(), depth: 0, shallow: false, class: 0 }
    }

    pub(crate) fn record(&mut self, ty: u32, place: Option<Place>) -> &[u8] {
        let whole = place.is_some_and(|place| self.start(ty, place, false));
        if whole && self.tree.0.len() <= LARGEST_TREE {
            &self.tree.0
        } else {
            &[tag::UNKNOWN]
        }
    }

    /// The value's variant, sign or emptiness, as a small number.
    pub(crate) fn classify(&mut self, ty: u32, place: Place) -> u32 {
        self.start(ty, place, true);
        self.class
    }

    pub(crate) fn scalar(&mut self, class: u32, tag: u8, bytes: &[u8]) {
        self.class = class;
        self.tree.byte(tag);
        self.tree.raw(bytes);
    }

    fn start(&mut self, ty: u32, place: Place, shallow: bool) -> bool {
        self.tree.0.clear();
        (self.depth, self.shallow, self.class) = (0, shallow, 0);
        catch_unwind(AssertUnwindSafe(|| self.visit(ty, place.pointer, place.ty))).is_ok()
    }

    fn visit(&mut self, ty: u32, pointer: *mut u8, identity: Identity) {
        // A reference writes nothing, so a shallow view still sees through it.
        let enough = self.tree.0.len() > if self.shallow { 0 } else { LARGEST_TREE };
        match self.viewers.get(ty as usize) {
            Some(&Some(viewer)) if !enough && self.depth < DEEPEST => {
                self.subject = Some(Place { pointer, ty: identity });
                self.depth += 1;
                viewer(self);
                self.depth -= 1;
            }
            _ => self.unknown(),
        }
    }

    fn checked_subject(&self, expected: Identity) -> *mut u8 {
        fitting(self.subject.filter(|place| (place.ty)() == expected())).pointer
    }

    fn begin(&mut self, tag: u8, length: usize, longest: usize) -> bool {
        self.class = length.min(2) as u32;
        let wanted = !self.shallow && length <= longest;
        if wanted {
            self.tree.byte(tag);
            self.tree.word(length as u32);
        } else {
            self.unknown();
        }
        wanted
    }
}
