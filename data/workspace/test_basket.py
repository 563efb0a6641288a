import unittest

from basket import total


class TotalTest(unittest.TestCase):
    def test_an_empty_basket_is_free(self):
        self.assertEqual(total([]), 0)

    def test_a_small_basket_pays_for_shipping(self):
        self.assertEqual(total([(1000, 2)]), 2499)

    def test_shipping_is_free_from_fifty_dollars(self):
        self.assertEqual(total([(2500, 2)]), 5000)
