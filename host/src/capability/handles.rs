//! The values behind the resources that a guest holds.
//!
//! The bindings in `wit` know only a resource's name, so that they depend on no capability.

use wasmtime::{
    Result,
    component::{Resource, ResourceTable},
};

/// A resource of the WIT, and what the host keeps for it.
pub trait Handle: 'static {
    type Value: Send + 'static;
}

pub trait Handles {
    fn hold<H: Handle>(&mut self, value: H::Value) -> Result<Resource<H>>;
    fn held<H: Handle>(&self, handle: &Resource<H>) -> Result<&H::Value>;
    fn held_mut<H: Handle>(&mut self, handle: &Resource<H>) -> Result<&mut H::Value>;
    fn release<H: Handle>(&mut self, handle: Resource<H>) -> Result<H::Value>;
}

impl Handles for ResourceTable {
    fn hold<H: Handle>(&mut self, value: H::Value) -> Result<Resource<H>> {
        Ok(Resource::new_own(self.push(value)?.rep()))
    }

    fn held<H: Handle>(&self, handle: &Resource<H>) -> Result<&H::Value> {
        Ok(self.get(&Resource::new_borrow(handle.rep()))?)
    }

    fn held_mut<H: Handle>(&mut self, handle: &Resource<H>) -> Result<&mut H::Value> {
        Ok(self.get_mut(&Resource::new_borrow(handle.rep()))?)
    }

    fn release<H: Handle>(&mut self, handle: Resource<H>) -> Result<H::Value> {
        Ok(self.delete(Resource::new_own(handle.rep()))?)
    }
}
