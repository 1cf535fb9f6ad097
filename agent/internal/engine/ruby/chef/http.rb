# frozen_string_literal: true

require 'net/http'

class Chef
  # A small HTTP client, for recipes that read from a server as they compile. It follows the settings that downloads do.
  class HTTP
    OPTIONS = %i[headers redirect_limit].freeze
    NETWORK_ERRORS = [SystemCallError, SocketError, Timeout::Error, EOFError].freeze

    attr_reader :url, :last_response

    def initialize(url, options = {})
      unknown = options.keys - OPTIONS
      raise ArgumentError, "Muster's Chef::HTTP has no option #{unknown.first}; it has #{OPTIONS.join(', ')}" unless unknown.empty?

      @url = url
      @headers = options[:headers] || {}
      @redirect_limit = options[:redirect_limit] || 10
    end

    %w[get head delete].each { |verb| define_method(verb) { |path, headers = {}| request(verb, path, headers) } }
    %w[post put].each { |verb| define_method(verb) { |path, body, headers = {}| request(verb, path, headers, body) } }

    # Returns the body, or false for 304. Any other status but success raises Net::HTTP's error for it.
    def request(verb, path, headers = {}, body = nil)
      response = fetch(verb.to_s.upcase, path, headers, body || nil)
      response.is_a?(Net::HTTPNotModified) ? false : response.body
    end

    # Returns a temporary file with the body. With a block, the file lasts only for the block.
    def streaming_request(path, headers = {})
      file = Tempfile.new('muster-download-', binmode: true)
      fetch('GET', path, headers, nil) do |answer|
        file.rewind && file.truncate(0) # an earlier attempt may have broken off
        answer.read_body { |chunk| file.write(chunk) }
      end
      file.close
      yield file if block_given?
      file
    ensure
      file.close! if block_given?
    end

    private

    def fetch(verb, path, headers, body, &reader)
      uri = resolve(path.to_s)
      headers = @headers.merge(headers).map { |name, value| [name.to_s, value.to_s] }.to_h
      (@redirect_limit + 1).times do
        @last_response = with_retries { Connection.new(uri).exchange(verb, headers, body, &reader) }
        return last_response if last_response.is_a?(Net::HTTPSuccess) || last_response.is_a?(Net::HTTPNotModified)

        last_response.error! unless last_response.is_a?(Net::HTTPRedirection) && last_response['location'] && %w[GET HEAD].include?(verb)
        uri, headers = redirected(uri, headers)
      end
      raise Chef::Exceptions::RedirectLimitExceeded, "#{uri.host} redirected the request more than #{@redirect_limit} times"
    end

    # Credentials are not passed on to another server.
    def redirected(from, headers)
      to = from.merge(last_response['location'])
      same = from.select(:scheme, :host, :port) == to.select(:scheme, :host, :port)
      [to, same ? headers : headers.reject { |name, _| %w[authorization cookie].include?(name.downcase) }]
    end

    def resolve(path)
      return URI(path) if path.match?(%r{\Ahttps?://}i)

      URI(path.empty? ? url.to_s : "#{url.to_s.chomp('/')}/#{path.sub(%r{\A/+}, '')}")
    end

    def with_retries
      Chef::Config[:http_retry_count].times do
        begin
          response = yield
          return response unless response.is_a?(Net::HTTPServerError)
        rescue *NETWORK_ERRORS => e
          response = e
        end
        Chef::Log.warn("An HTTP request failed (#{response.class}); trying again in #{Chef::Config[:http_retry_delay]} s")
        sleep Chef::Config[:http_retry_delay]
      end
      yield
    end
  end
end
