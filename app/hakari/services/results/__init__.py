"""The attempts at a test, as its teacher sees them. Previews are always left out."""
