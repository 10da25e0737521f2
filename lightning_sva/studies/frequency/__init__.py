"""The frequency study: does a model apply the rule, or prefer the frequent form?"""
