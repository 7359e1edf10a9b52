"""A two-sample test: can a classifier tell Sideman's passages from people's, and by what?"""
