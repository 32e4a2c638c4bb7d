//! Which functions make, take and observe each type, and how deep the making goes.

use testwright_model::{Api, Arg, FunctionId, ItemId, Mode, Param, Program, Shape, TypeId};

use crate::Use;

pub struct Graph<'a> {
    api: &'a Api,
    uses: &'a [Use],
    /// For each type, shallowest first.
    makers: Vec<Vec<Maker>>,
    /// For each type, the references to it.
    references: Vec<Vec<TypeId>>,
    /// For each type, those that can be made.
    subtypes: Vec<Vec<TypeId>>,
    /// For each type.
    takers: Vec<Vec<Taker>>,
    /// For each type, the takers that change it in place or turn it into another of its kind.
    changers: Vec<Vec<Taker>>,
    /// For each item, its functions whose arguments can all be made.
    instances: Vec<Vec<FunctionId>>,
    /// The items under test that have an instance.
    pub subjects: Vec<ItemId>,
}

#[derive(Clone, Copy)]
pub struct Maker {
    pub function: FunctionId,
    pub as_error: bool,
    /// The longest chain of calls that it needs, itself included.
    pub depth: u32,
}

#[derive(Clone, Copy)]
pub struct Taker {
    pub function: FunctionId,
    pub param: usize,
}

impl<'a> Graph<'a> {
    pub fn new(api: &'a Api, uses: &'a [Use]) -> Self {
        let types = api.types.len();
        let mut graph = Self {
            api,
            uses,
            makers: vec![Vec::new(); types],
            references: vec![Vec::new(); types],
            subtypes: vec![Vec::new(); types],
            takers: vec![Vec::new(); types],
            changers: vec![Vec::new(); types],
            instances: vec![Vec::new(); api.items.len()],
            subjects: Vec::new(),
        };
        for (index, ty) in api.types.iter().enumerate() {
            if let Shape::Reference { target, .. } = ty.shape {
                graph.references[target.index()].push(TypeId::new(index));
            }
            for supertype in &ty.supertypes {
                graph.subtypes[supertype.index()].push(TypeId::new(index));
            }
        }
        let allowed =
            |item: Option<ItemId>| item.is_none_or(|item| uses[item.index()] != Use::Never);
        let mut waiting: Vec<_> = api
            .usable_functions()
            .filter(|(_, f)| allowed(f.item) && !f.only_serves_its_role())
            .filter(|(id, _)| !api.routes.senders.contains(id))
            .map(|(id, _)| id)
            .collect();
        for depth in 1.. {
            let ready: Vec<_> = waiting
                .extract_if(.., |id| {
                    api[*id].params.iter().all(|it| it.nullable || graph.can_make(it))
                })
                .collect();
            if ready.is_empty() {
                break;
            }
            ready.into_iter().for_each(|function| graph.add(function, depth));
        }
        for subtypes in &mut graph.subtypes {
            subtypes.retain(|ty| !graph.makers[ty.index()].is_empty());
        }
        graph.subjects = (0..api.items.len())
            .filter(|&item| uses[item] == Use::Test && !graph.instances[item].is_empty())
            .map(ItemId::new)
            .collect();
        graph
    }

    /// The parameter's own type, and then the references that can be passed for it.
    pub fn serving(&self, param: &Param) -> impl Iterator<Item = TypeId> + Clone {
        let references = self.references[param.ty.index()].iter().copied();
        std::iter::once(param.ty).chain(references.filter(|ty| self.api.serves(*ty, param)))
    }

    /// The other types whose values can be passed for it.
    pub fn subtypes(&self, param: &Param) -> &[TypeId] {
        if param.exact { &[] } else { &self.subtypes[param.ty.index()] }
    }

    pub fn makers(&self, ty: TypeId) -> &[Maker] {
        &self.makers[ty.index()]
    }

    pub fn takers(&self, ty: TypeId) -> &[Taker] {
        &self.takers[ty.index()]
    }

    pub fn changers(&self, ty: TypeId) -> &[Taker] {
        &self.changers[ty.index()]
    }

    pub fn instances(&self, item: ItemId) -> &[FunctionId] {
        &self.instances[item.index()]
    }

    /// The functions with the same parameters and result as this one.
    pub fn twins(&self, id: FunctionId) -> impl Iterator<Item = FunctionId> {
        let signature = |id: FunctionId| {
            let function = &self.api[id];
            (
                (function.returns.whole, function.returns.is_fallible()),
                function.params.iter().map(|param| (param.ty, param.mode)),
            )
        };
        let makers = self.makers(self.api[id].returns.value).iter().map(|maker| maker.function);
        makers.filter(move |other| {
            let ((whole, params), (other_whole, other_params)) = (signature(id), signature(*other));
            whole == other_whole && params.eq(other_params)
        })
    }

    pub fn may_call(&self, function: FunctionId) -> bool {
        self.api[function].item.is_none_or(|item| self.uses[item.index()] != Use::Never)
    }

    pub fn is_under_test(&self, function: FunctionId) -> bool {
        self.api[function].item.is_some_and(|item| self.uses[item.index()] == Use::Test)
    }

    /// The position of the last call of a function under test.
    pub fn focus(&self, program: &Program) -> Option<usize> {
        program.calls.iter().rposition(|call| self.is_under_test(call.function))
    }

    pub fn can_make(&self, param: &Param) -> bool {
        let mut types = self.serving(param).chain(self.subtypes(param).iter().copied());
        self.api[param.ty].literal || types.any(|ty| !self.makers(ty).is_empty())
    }

    fn add(&mut self, id: FunctionId, depth: u32) {
        let api = self.api;
        let function = &api[id];
        let returns = function.returns;
        self.makers[returns.value.index()].push(Maker { function: id, as_error: false, depth });
        if let Some(error) = returns.error {
            self.makers[error.index()].push(Maker { function: id, as_error: true, depth });
        }
        if let Some(item) = function.item {
            self.instances[item.index()].push(id);
        }
        for (index, param) in function.params.iter().enumerate() {
            let taker = Taker { function: id, param: index };
            let types = self.serving(param).chain(self.subtypes(param).iter().copied());
            for ty in types.collect::<Vec<_>>() {
                self.takers[ty.index()].push(taker);
                if param.mode == Mode::Exclusive || returns.value == ty {
                    self.changers[ty.index()].push(taker);
                }
            }
        }
    }
}

impl Maker {
    /// The argument that takes what this maker left at `position`.
    pub fn output(&self, position: usize) -> Arg {
        crate::edit::output(position, self.as_error)
    }
}
