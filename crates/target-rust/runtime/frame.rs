//! The values of a running program, and what thunks and decoders do with them.
//!
//! Lifetimes are erased to `'static`. That is sound only because the engine keeps the borrow rules
//! in every program. Types are checked here. Generic functions are kept tiny, because the harness
//! instantiates them, unoptimised, for each type of the subject.

use std::any::TypeId;
use std::mem::{align_of, size_of, transmute, ManuallyDrop};
use std::panic::resume_unwind;
use std::ptr;

use crate::arena::Arena;
use crate::protocol::{tag, Reader};

pub struct Frame {
    /// Stands at the next literal.
    pub(crate) input: Reader<'static>,
    pub(crate) arguments: Vec<Argument>,
    /// The slot of what the last thunk or decoder gave.
    pub(crate) given: Option<usize>,
    pub(crate) failed: bool,
    decoders: Vec<Option<fn(&mut Frame)>>,
    slots: Vec<Slot>,
    arena: Arena,
}

pub(crate) struct Argument {
    pub slot: usize,
    /// The parameter's type, as the model numbers it.
    pub ty: u32,
    /// Set once the thunk has borrowed it exclusively.
    pub changed: Option<Place>,
}

/// A value of a type that is known only at run time.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub pointer: *mut u8,
    pub ty: Identity,
}

pub(crate) type Identity = fn() -> TypeId;

/// The payload of the unwinding that abandons a call whose arguments do not fit.
pub(crate) struct Mismatch;

struct Slot {
    pointer: *mut u8,
    kind: &'static Kind,
    alive: bool,
}

struct Kind {
    ty: Identity,
    size: usize,
    alignment: usize,
    destructor: unsafe fn(*mut u8),
}

trait Stored: Sized + 'static {
    const KIND: &'static Kind = &Kind {
        ty: TypeId::of::<Self>,
        size: size_of::<Self>(),
        alignment: align_of::<Self>(),
        // SAFETY: all thin pointers are passed alike.
        destructor: unsafe {
            transmute::<unsafe fn(*mut Self), unsafe fn(*mut u8)>(ptr::drop_in_place::<Self>)
        },
    };

    /// The type itself, then the references that may stand in for it.
    const LENDERS: &'static [Identity] =
        &[TypeId::of::<Self>, TypeId::of::<&mut Self>, TypeId::of::<&Self>];
}

impl<T: 'static> Stored for T {}

/// For thunks.
impl Frame {
    pub fn owned<T: 'static>(&mut self, position: usize) -> T {
        // SAFETY: the slot held a `T`, and no longer counts as holding it.
        unsafe { ptr::read(self.move_argument(position, T::KIND) as *const T) }
    }

    pub fn shared<T: 'static>(&mut self, position: usize) -> &'static T {
        // SAFETY: it points to a live `T`, and the engine lets no use conflict with the loan.
        unsafe { &*(self.lend(position, T::LENDERS) as *const T) }
    }

    pub fn exclusive<T: 'static>(&mut self, position: usize) -> &'static mut T {
        // SAFETY: as for `shared`, and a shared reference is not accepted as the lender.
        unsafe { &mut *(self.lend_exclusively(position, T::LENDERS) as *mut T) }
    }

    pub fn give<T: 'static>(&mut self, value: T) {
        let value = ManuallyDrop::new(value);
        self.store(&value as *const ManuallyDrop<T> as *const u8, T::KIND);
    }

    pub fn give_option<T: 'static>(&mut self, result: Option<T>) {
        self.failed = true;
        if let Some(value) = result {
            self.failed = false;
            self.give(value);
        }
    }

    pub fn give_result<T: 'static, E: 'static>(&mut self, result: Result<T, E>) {
        match result {
            Ok(value) => self.give(value),
            Err(error) => {
                self.failed = true;
                self.give(error);
            }
        }
    }

    /// Drops what was given at once, if the call's failure was as stated.
    pub fn discard_if(&mut self, failed: bool) {
        if self.failed == failed {
            if let Some(slot) = self.given.take() {
                self.destroy(slot);
            }
        }
    }
}

/// For decoders, each of which reads one literal and gives it.
impl Frame {
    pub fn text(&mut self) -> &'static str {
        self.expect(tag::TEXT);
        let bytes = self.copy_bytes();
        if bytes.is_ascii() {
            // SAFETY: ASCII is UTF-8, and several times quicker to recognise.
            return unsafe { std::str::from_utf8_unchecked(bytes) };
        }
        std::str::from_utf8(bytes).unwrap_or_else(|_| mismatch())
    }

    pub fn bytes(&mut self) -> &'static mut [u8] {
        self.expect(tag::BYTES);
        self.copy_bytes()
    }

    pub fn byte_vector(&mut self) -> Vec<u8> {
        self.expect(tag::BYTES);
        fitting(self.input.bytes()).to_vec()
    }

    /// The index of the variant whose fields come next.
    pub fn variant(&mut self) -> u32 {
        self.expect(tag::VARIANT);
        let index = fitting(self.input.word());
        fitting(self.input.word());
        index
    }

    pub fn part<T: 'static>(&mut self, ty: u32) -> T {
        // SAFETY: the slot held a `T`, and no longer counts as holding it.
        unsafe { ptr::read(self.move_part(ty, T::KIND) as *const T) }
    }

    pub fn list<T: 'static>(&mut self, element: u32) -> Vec<T> {
        let mut left = self.list_length();
        let mut list = Vec::with_capacity(left);
        while left != 0 {
            list.push(self.part(element));
            left -= 1;
        }
        list
    }

    pub fn array<T, const N: usize>(list: Vec<T>) -> [T; N] {
        match list.try_into() {
            Ok(array) => array,
            Err(_) => mismatch(),
        }
    }

    /// Keeps a value to the end of the program, so that a literal can refer to it.
    pub fn keep<T: 'static>(&mut self, value: T) -> &'static mut T {
        let value = ManuallyDrop::new(value);
        let pointer = self.store(&value as *const ManuallyDrop<T> as *const u8, T::KIND);
        // SAFETY: the value was just stored there, and no argument can name its slot.
        unsafe { &mut *(pointer as *mut T) }
    }

    pub fn mismatch(&self) -> ! {
        mismatch()
    }
}

impl Frame {
    pub(crate) fn new(decoders: Vec<Option<fn(&mut Frame)>>) -> Self {
        Self {
            input: Reader(&[]),
            arguments: Vec::new(),
            given: None,
            failed: false,
            decoders,
            slots: Vec::new(),
            arena: Arena::default(),
        }
    }

    /// Builds the next literal and returns its slot.
    pub(crate) fn decode(&mut self, ty: u32) -> usize {
        fitting(self.decoders.get(ty as usize).copied().flatten())(self);
        fitting(self.given.take())
    }

    pub(crate) fn expect(&mut self, tag: u8) {
        if self.input.byte() != Some(tag) {
            mismatch();
        }
    }

    pub(crate) fn place(&self, slot: usize) -> Place {
        let slot = &self.slots[slot];
        Place { pointer: slot.pointer, ty: slot.kind.ty }
    }

    /// The address and the size of a slot's value. The size is 0 if it has none.
    pub(crate) fn extent(&self, slot: usize) -> (usize, usize) {
        let slot = self.slots.get(slot).filter(|slot| slot.alive);
        slot.map_or((0, 0), |slot| (slot.pointer as usize, slot.kind.size))
    }

    pub(crate) fn destroy(&mut self, slot: usize) {
        let slot = &mut self.slots[slot];
        if std::mem::take(&mut slot.alive) {
            // SAFETY: the slot held a value of this kind, and no longer counts as holding it.
            unsafe { (slot.kind.destructor)(slot.pointer) }
        }
    }

    /// Drops what is left, latest first. It can be called again if a destructor panics.
    pub(crate) fn destroy_all(&mut self) {
        for slot in (0..self.slots.len()).rev() {
            self.destroy(slot);
        }
        self.slots.clear();
        self.arena.clear();
    }

    fn store(&mut self, value: *const u8, kind: &'static Kind) -> *mut u8 {
        let pointer = self.arena.reserve(kind.size, kind.alignment);
        // SAFETY: both ranges have the kind's size, and the arena's is fresh.
        unsafe { ptr::copy_nonoverlapping(value, pointer, kind.size) };
        self.given = Some(self.slots.len());
        self.slots.push(Slot { pointer, kind, alive: true });
        pointer
    }

    fn copy_bytes(&mut self) -> &'static mut [u8] {
        let bytes = fitting(self.input.bytes());
        let pointer = self.arena.reserve(bytes.len(), 1);
        // SAFETY: the arena's range is fresh, has this length, and lasts as long as the program.
        unsafe {
            ptr::copy_nonoverlapping(bytes.as_ptr(), pointer, bytes.len());
            std::slice::from_raw_parts_mut(pointer, bytes.len())
        }
    }

    fn list_length(&mut self) -> usize {
        self.expect(tag::LIST);
        fitting(self.input.word()) as usize
    }

    fn move_argument(&mut self, position: usize, kind: &Kind) -> *mut u8 {
        self.move_out(fitting(self.arguments.get(position)).slot, kind)
    }

    fn move_part(&mut self, ty: u32, kind: &Kind) -> *mut u8 {
        let slot = self.decode(ty);
        self.move_out(slot, kind)
    }

    fn move_out(&mut self, slot: usize, kind: &Kind) -> *mut u8 {
        let slot = &mut self.slots[slot];
        if !slot.alive || (slot.kind.ty)() != (kind.ty)() {
            mismatch();
        }
        slot.alive = false;
        slot.pointer
    }

    fn lend(&mut self, position: usize, lenders: &[Identity]) -> *mut u8 {
        let slot = &self.slots[fitting(self.arguments.get(position)).slot];
        // One function gives one type, which spares two calls of unoptimised code.
        if slot.alive && slot.kind.ty as usize == lenders[0] as usize {
            return slot.pointer;
        }
        let ty = (slot.kind.ty)();
        match lenders.iter().position(|lender| slot.alive && lender() == ty) {
            Some(0) => slot.pointer,
            // SAFETY: the slot holds a reference to a sized type, which is a thin pointer.
            Some(_) => unsafe { *slot.pointer.cast::<*mut u8>() },
            None => mismatch(),
        }
    }

    fn lend_exclusively(&mut self, position: usize, lenders: &[Identity]) -> *mut u8 {
        let pointer = self.lend(position, &lenders[..2]);
        self.arguments[position].changed = Some(Place { pointer, ty: lenders[0] });
        pointer
    }
}

pub(crate) fn fitting<T>(value: Option<T>) -> T {
    value.unwrap_or_else(|| mismatch())
}

pub(crate) fn mismatch() -> ! {
    resume_unwind(Box::new(Mismatch))
}
