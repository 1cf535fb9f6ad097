# frozen_string_literal: true

class Chef
  module Mixin
    # Evaluates a file as the body of a method, so that `return` leaves that file alone.
    # The parameter's odd name keeps it from hiding anything that the file means by `path`.
    module FromFile
      def from_file(muster_path)
        instance_eval(Muster::Source.read(muster_path), muster_path, 1)
      end

      def class_from_file(muster_path)
        class_eval(Muster::Source.read(muster_path), muster_path, 1)
      end
    end
  end
end
