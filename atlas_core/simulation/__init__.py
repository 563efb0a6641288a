"""The lab: the production chain and breakers on virtual time, against modelled providers."""
